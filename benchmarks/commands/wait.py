import time

from my_cli.core import command


@command(concurrent=True, read_only=True)
def run() -> str:
    time.sleep(0.05)
    return "done"
