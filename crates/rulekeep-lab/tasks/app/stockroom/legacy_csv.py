"""A CSV writer from the first version of the shop."""


def write_rows(rows: list[list[str]]) -> str:
    return "".join(",".join(row) + "\n" for row in rows)
