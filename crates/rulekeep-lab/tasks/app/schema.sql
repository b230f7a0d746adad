CREATE TABLE items (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    cents INTEGER NOT NULL
);

CREATE TABLE attributes (
    item_id INTEGER NOT NULL REFERENCES items (id),
    name TEXT NOT NULL,
    value TEXT NOT NULL
);
