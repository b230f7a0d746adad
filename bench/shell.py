"""The before-call hook on shell commands of growing difficulty, against the cheapest one."""

import json
from collections.abc import Callable
from itertools import count
from pathlib import Path

from common import RULEKEEP, make_repo, medians, process_seconds, scratch, table

FILES = 10_000
POLICY = """version: 1
rules:
  - id: no-migrations
    text: Don't modify anything under migrations/
    check:
      path_forbidden: {glob: "migrations/**", ops: [write, delete]}
"""
COMMANDS = {
    "`true`": "true",
    "A pipeline that reads": "cd src && git status --short && grep -rn VALUE . | head -20",
    "Writes to named files": "mkdir -p out && cp src/pkg0/mod0.py out/ && echo done >> out/log",
    "`sed -i` on one file": "sed -i s/VALUE/NUMBER/ src/pkg0/mod0.py",
    "A heredoc of 1 MB": "cat > big.txt <<'END'\n" + "a line of plain text\n" * 50_000 + "END",
    "`git restore` (asks git)": "git restore src/pkg0",
    f"`find -delete` (walks {FILES:,} files)": "find . -name '*.orig' -delete",
    f"`grep -rl` into `xargs sed -i` (reads {FILES:,} files)": "grep -rl '= 77' src | xargs sed -i s/77/78/",
}
CALLS = count()


def hook(repo: Path, command: str) -> Callable[[], float]:
    """Times one before-call hook."""

    def run() -> float:
        payload = {
            "hook_event_name": "PreToolUse",
            "session_id": "bench",
            "cwd": str(repo),
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_use_id": f"call{next(CALLS)}",
        }
        return process_seconds([RULEKEEP, "hook", "claude"], repo, json.dumps(payload).encode())

    return run


def main() -> None:
    with scratch() as folder:
        repo = make_repo(folder / "repo", FILES, {"rulekeep.yaml": POLICY, "migrations/0001.py": ""})
        seconds = medians({name: hook(repo, command) for name, command in COMMANDS.items()}, 30)
    rows = [
        [name, f"{value * 1000:.2f}", f"{value / seconds['`true`']:.2f}"] for name, value in seconds.items()
    ]
    table(["Shell command", "Hook, ms", "Times the hook on `true`"], rows)


if __name__ == "__main__":
    main()
