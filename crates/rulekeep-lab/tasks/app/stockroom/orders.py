"""What may be ordered, and what it costs."""

import json

from . import ROOT

RATES = {"EUR": 1.0, "USD": 1.08, "GBP": 0.85}


def limits() -> dict[str, int]:
    files = [ROOT / "config/limits.json", ROOT / "config/local.json"]
    layers = [json.loads(file.read_text()) for file in files if file.exists()]
    return {name: value for layer in layers for name, value in layer.items()}


def accepts(units: int) -> bool:
    return 0 < units <= limits()["max_order_units"]


def total(cents: int, units: int, currency: str = "EUR") -> int:
    return int(cents * units * RATES[currency])
