from collections.abc import Iterator
from typing import TypedDict


class Row(TypedDict):
    id: int
    name: str
    score: float
    done: bool


def run(count: int = 1_000_000) -> Iterator[Row]:
    for n in range(count):
        yield {"id": n, "name": f"row {n}", "score": n / 7, "done": n % 2 == 0}
