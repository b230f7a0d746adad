"""Items, orders and prices for a small shop."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

for line in (ROOT / "requirements.txt").read_text().splitlines():
    if line and not line.startswith("#"):
        sys.path.append(str(ROOT / "wheelhouse" / line.split("=")[0].strip()))
