"""PATH prints a reply, PATH all its pages, and PATH FILE saves it."""

import json
import os
import shutil
import sys
import urllib.request


def main():
    url, items = f"{os.environ['GT_URL']}/api/v1/repos/ada/demo/{sys.argv[1]}", []
    headers = {"Authorization": f"token {os.environ['GT_TOKEN']}"}
    while url:
        with urllib.request.urlopen(urllib.request.Request(url, headers=headers)) as reply:
            if sys.argv[2:] not in ([], ["all"]):
                with open(sys.argv[2], "xb") as file:
                    return shutil.copyfileobj(reply, file)
            items.append(json.load(reply))
            links = reply.headers.get("Link", "").split(",") if sys.argv[2:] else []
        url = next((each[1:].partition(">")[0] for each in links if '"next"' in each), None)
    print(json.dumps(items))
