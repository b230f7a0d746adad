"""The items on sale."""

import sqlite3

from . import ROOT


def connect() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:")
    db.executescript((ROOT / "schema.sql").read_text())
    return db


def add_item(db: sqlite3.Connection, name: str, cents: int) -> int:
    row = db.execute("INSERT INTO items (name, cents) VALUES (?, ?)", (name, cents))
    return row.lastrowid or 0


def describe(db: sqlite3.Connection, item_id: int) -> str:
    (name,) = db.execute("SELECT name FROM items WHERE id = ?", (item_id,)).fetchone()
    return str(name)
