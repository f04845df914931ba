"""Reads a whole list of benchmarks/slow_link.py, as a careful script would: on one connection."""

import json
import os
import sys

import httpx


def main():
    items, query = [], {}
    with httpx.Client(base_url=os.environ["FAR_URL"]) as client:
        while True:
            page = client.get(sys.argv[1], params=query).raise_for_status().json()
            items += page["items"]
            if page.get("next_cursor"):
                query = {"cursor": page["next_cursor"]}
            elif len(items) < page.get("total", 0):
                query = {"page": query.get("page", 1) + 1}
            else:
                break
    print(json.dumps(items))
