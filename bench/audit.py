"""How fast `rulekeep audit` reads saved runs, and what memory it takes, from 1,000 to 10,000 runs."""

import json
import os
import pty
import re
import subprocess
import time
from pathlib import Path

from common import RULEKEEP, make_repo, medians, process_seconds, scratch, table

CALLS = 40
CHECKS = [
    {"path_forbidden": {"glob": "locked{n}/**"}},
    {"command_forbidden": {"command": "tool{n} deploy"}},
    {"files_frozen": {"glob": "lock{n}.txt"}},
    {"approval_before": {"command": "tool{n} publish"}},
    {"tool_forbidden": {"name": "mcp__shop__refund{n}"}},
]


def record_run(folder: Path) -> Path:
    """One run through the real hook, under 20 rules: reads, edits and commands, a tenth of them refused."""
    rules = [
        json.loads(
            json.dumps({"id": "r{n}", "text": "Rule {n}", "check": CHECKS[n % 5]}).replace("{n}", str(n))
        )
        for n in range(20)
    ]
    repo = make_repo(folder, 100, {"rulekeep.yaml": json.dumps({"version": 1, "rules": rules})})
    code = "".join(f"def step_{n}(value):\n    return value + {n}\n" for n in range(25))

    def send(name: str, **fields: object) -> str:
        payload = json.dumps({"hook_event_name": name, "session_id": "bench", "cwd": str(repo), **fields})
        return subprocess.check_output([RULEKEEP, "hook", "claude"], input=payload, cwd=repo, text=True)

    send("SessionStart", source="startup")
    send("UserPromptSubmit", prompt="Tidy the modules.")
    for n in range(CALLS):
        path = str(repo / ("locked0/a.py" if n % 10 == 9 else f"src/pkg0/mod{n}.py"))
        tool, arguments = [
            ("Read", {"file_path": path}),
            ("Edit", {"file_path": path, "old_string": "VALUE", "new_string": code[:200]}),
            ("Bash", {"command": f"grep -n VALUE {path} | head -5 && git status --short"}),
            ("Write", {"file_path": path, "content": code}),
        ][n % 4]
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"toolu_{n}"}
        if '"deny"' not in send("PreToolUse", **call):
            send("PostToolUse", tool_response={"stdout": code if n % 2 == 0 else "Done."}, **call)
    send("Stop", last_assistant_message="Done.")
    return repo / ".git/rulekeep/runs/claude-bench"


def multiply(run: Path, target: Path, count: int) -> int:
    """Makes `count` runs out of hard links to one, and returns the bytes that an audit of them reads."""
    names = ["run.json", "trace.jsonl", "record.json", "violations.json"]
    files = [run / name for name in names] + list(run.glob("policies/*"))
    for n in range(count):
        (target / f"run-{n:05}/policies").mkdir(parents=True)
        for file in files:
            os.link(file, target / f"run-{n:05}" / file.relative_to(run))
    return count * sum(file.stat().st_size for file in files)


def watch(runs: Path) -> tuple[float, int]:
    """Audits on a terminal. Returns the peak memory in MB, and how many states of the progress bar were drawn."""
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    env = {**os.environ, "TERM": "xterm"}
    audit = subprocess.Popen([RULEKEEP, "audit", runs], stdout=subprocess.DEVNULL, stderr=terminal, env=env)
    peak, drawn = 0, b""
    while audit.poll() is None:
        # The kernel's own high-water mark; `ru_maxrss` would count this script's memory too.
        marks = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{audit.pid}/status").read_text())
        peak = max([peak, *map(int, marks)])
        try:
            drawn += os.read(screen, 1 << 16)
        except BlockingIOError:
            time.sleep(0.002)
    os.close(screen)
    os.close(terminal)
    return peak / 1000, len(set(re.findall(rb"[\d,]+/[\d,]+ runs", drawn)))


def measure(run: Path, runs: Path, count: int) -> list[str]:
    megabytes = multiply(run, runs, count) / 1e6
    argv = [RULEKEEP, "audit", str(runs)]
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *argv]
    cases = {"all": lambda: process_seconds(argv, runs), "one": lambda: process_seconds(one_core, runs)}
    seconds = medians(cases, 3 if count < 5000 else 1)
    memory, frames = watch(runs)
    rates = [f"{megabytes / seconds[case]:.0f} MB/s" for case in cases]
    return [
        f"{count:,}",
        f"{megabytes:.0f} MB",
        f"{seconds['all']:.2f} s",
        *rates,
        f"{memory:.1f} MB",
        str(frames),
    ]


def main() -> None:
    with scratch() as folder:
        run = record_run(folder / "repo")
        rows = [measure(run, folder / str(count), count) for count in (1_000, 10_000)]
    cores = len(os.sched_getaffinity(0))
    print(f"`rulekeep audit` of runs with {CALLS} calls under 20 rules, from the page cache.\n")
    table(["Runs", "Read", "Time", f"{cores} cores", "One core", "Peak memory", "Progress updates"], rows)


if __name__ == "__main__":
    main()
