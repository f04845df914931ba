import json
import sys


def main():
    for n in range(1_000_000):
        row = {"id": n, "name": f"row {n}", "score": n / 7, "done": n % 2 == 0}
        sys.stdout.write(json.dumps(row) + "\n")
