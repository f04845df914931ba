def run(count: int = 1_000_000) -> None:
    for n in range(count):
        print("line", n)
