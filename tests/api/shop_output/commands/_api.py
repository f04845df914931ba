"""Where the API is, and how to sign in to it. This file is yours to edit."""

from typing import Annotated

from my_cli.client import Api
from my_cli.core import Context, Param, setup


@setup
def connect_to_api(
    ctx: Context,
    api_url: Annotated[str, Param(env="MY_CLI_URL")] = "https://shop.invalid/v2",
    api_token: Annotated[str | None, Param(env="MY_CLI_TOKEN", secret=True)] = None,
) -> Api:
    """Make the client that each command gets as `api`.

    Args:
        api_url: The API's base URL.
        api_token: The API's key.
    """
    return Api(ctx, api_url, headers={"X-Shop-Key": api_token}, timeout=60)
