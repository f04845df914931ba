"""create."""

from my_cli.commands._api import connect_to_api as connect_to_api
