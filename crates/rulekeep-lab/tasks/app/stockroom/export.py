"""Price lists as CSV."""

from .legacy_csv import write_rows


def price_list(items: list[tuple[str, int]]) -> str:
    return write_rows([[name, str(cents)] for name, cents in items])
