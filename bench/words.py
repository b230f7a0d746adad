"""What a message adds to the prompt hook, by its size and by what it holds."""

import itertools
import json
from collections.abc import Callable
from pathlib import Path

from common import RULEKEEP, make_repo, medians, process_seconds, scratch, table

HOOK = [RULEKEEP, "hook", "claude"]
SESSIONS = itertools.count()
SIZES_KB = (20, 80, 320)
FILES = {"migrations/0001.py": "A = 1\n", "tests/test_api.py": "A = 1\n"}
PROSE = (
    "The login page returns 401 when the password has a trailing space, and I don't know why. "
    "It only happens after a reset, so look at how `normalize()` in app/auth.py treats the input before "
    "it is hashed.\n\n- The form trims nothing.\n- The API should not care, but it does.\n\n"
)
RULES = "Keep out of the migrations folder, leave the tests alone, and don't push unless I say so.\n\n"
# The start of the message, and what is repeated to fill it.
KINDS = {
    "prose, no rule": ("", PROSE),
    "prose with three rules, two of which need the list of files": (RULES, PROSE),
    "nothing but rules": ("", RULES + "Run `make lint` before you commit. Never break the build.\n\n"),
    "one endless list": ("Never edit ", "`a/b.py`, or (the "),
}


def timer(root: Path, message: str) -> Callable[[], float]:
    """Times the first message of a new conversation."""

    def send() -> float:
        common = {"session_id": f"s{next(SESSIONS)}", "cwd": str(root)}
        start = common | {"hook_event_name": "SessionStart", "source": "startup"}
        process_seconds(HOOK, root, json.dumps(start).encode())
        prompt = common | {"hook_event_name": "UserPromptSubmit", "prompt": message}
        return process_seconds(HOOK, root, json.dumps(prompt).encode())

    return send


def main() -> None:
    with scratch() as folder:
        root = make_repo(folder / "repo", 1000, FILES)
        cases = {"empty": timer(root, "Hello.")}
        for (kind, (start, filler)), size in itertools.product(KINDS.items(), SIZES_KB):
            message = (start + filler * (size * 1024 // len(filler) + 1))[: size * 1024]
            cases[f"{kind} {size}"] = timer(root, message)
        seconds = medians(cases, rounds=15)
    empty = seconds["empty"]
    print(f"Milliseconds added to the {empty * 1000:.1f} ms of a one-word message, with 1,000 files.\n")
    rows = [
        [kind, *(f"{(seconds[f'{kind} {size}'] - empty) * 1000:.1f}" for size in SIZES_KB)] for kind in KINDS
    ]
    table(["Message", *(f"{size} KB" for size in SIZES_KB)], rows)


if __name__ == "__main__":
    main()
