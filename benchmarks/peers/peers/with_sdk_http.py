import sys
import time

from peers.with_sdk import server


@server.tool()
def wait() -> str:
    time.sleep(0.05)
    return "done"


def main() -> None:
    server.settings.log_level = "WARNING"
    server.run("streamable-http", port=int(sys.argv[-1]), stateless_http=True, json_response=True)
