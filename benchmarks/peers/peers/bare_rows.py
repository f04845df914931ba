import sys


def main() -> None:
    rows = [
        {"id": n, "name": f"row {n}", "score": n / 7, "done": n % 2 == 0} for n in range(100_000)
    ]
    if sys.argv[1:] == ["csv"]:
        import csv

        writer = csv.writer(sys.stdout)
        writer.writerow(rows[0])
        for row in rows:
            writer.writerow(row.values())
    else:
        import json

        print(json.dumps(rows))
