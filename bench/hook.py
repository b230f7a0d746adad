"""The whole hook process, before and after a call, beside /bin/true, git status and any peers.

Set PEERS to a JSON object of name and command line to time other tools' before-call hooks in the same run,
and PEER_SETUP to a shell command that prepares the repository for them.
"""

import itertools
import json
import os
import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path

from common import RULEKEEP, make_repo, medians, process_seconds, scratch, table

HOOK = [RULEKEEP, "hook", "claude"]
CALLS = itertools.count()
FILES = {
    "migrations/0001.py": "A = 1\n",
    "app/api.py": "A = 1\n",
    ".gitignore": "*.log\n/dist\n*.tmp\nbuild/\n",
}
TASK = "task_id: t\ngoal: Fix it.\nallowed_files: [app/**, src/pkg1/**]\nforbidden_files: [scripts/**]\n"
KINDS = [
    "path_forbidden: {glob: 'area%d/**'}",
    "command_forbidden: tool%d publish --force",
    "path_forbidden: {glob: 'secret%d/*.pem', ops: [read]}",
    "approval_before: {command: deploy%d}",
    "run_before: {command: make lint%d, before: [commit]}",
    "changes_together: {when_changed: 'api%d/**', must_change: docs/**}",
    "content_forbidden: {pattern: 'skip%d', globs: tests/**}",
    "files_frozen: [config/lock%d.toml]",
    "tool_forbidden: mcp__admin%d__drop",
    "output_must_not_include: token%d",
]


def policy(count: int, mixed: bool) -> str:
    checks = ["path_forbidden: migrations/**"]
    checks += [KINDS[n % len(KINDS) if mixed else 0] % n for n in range(count - 1)]
    rule = "  - id: rule-{0}\n    text: Keep to what was agreed for area {0}.\n    check:\n      {1}\n"
    return "rules:\n" + "".join(rule.format(n, check) for n, check in enumerate(checks))


class Agent:
    """One conversation in a repository, under a policy of its own."""

    def __init__(self, root: Path, rules: str, task: bool = False) -> None:
        self.root, self.session = root, f"s{next(CALLS)}"
        (root / "rulekeep.yaml").write_text(rules)
        subprocess.run(["rm", "-rf", ".git/rulekeep", ".rulekeep"], cwd=root, check=True)
        if task:
            (root.parent / "task.yaml").write_text(TASK)
            process_seconds([RULEKEEP, "task", "start", "../task.yaml"], root)
        self.send("SessionStart", {"source": "startup"})

    def payload(self, event: str, fields: dict[str, object]) -> bytes:
        common = {"hook_event_name": event, "session_id": self.session, "cwd": str(self.root)}
        return json.dumps(common | fields).encode()

    def send(self, event: str, fields: dict[str, object]) -> float:
        return process_seconds(HOOK, self.root, self.payload(event, fields))

    def call(self, command: str | None) -> dict[str, object]:
        edit = {"file_path": str(self.root / "app/api.py"), "old_string": "1", "new_string": "2"}
        tool, arguments = ("Bash", {"command": command}) if command else ("Edit", edit)
        return {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"toolu_{next(CALLS)}"}

    def timer(self, command: str | None, after: bool = False) -> Callable[[], float]:
        """Times one end of a whole call; no command is an edit."""

        def one_call() -> float:
            call = self.call(command)
            seconds = self.send("PreToolUse", call), self.send("PostToolUse", call | {"tool_response": {}})
            return seconds[after]

        return one_call

    def must_refuse(self) -> None:
        """A hook that fails is fast too."""
        for command, refused in (("rm migrations/0001.py", True), ("ls", False)):
            payload = self.payload("PreToolUse", self.call(command))
            reply = subprocess.run(HOOK, input=payload, capture_output=True, check=True).stdout
            assert (b"rule-0" in reply) == refused and (refused or not json.loads(reply)), reply

    def megabytes(self) -> float:
        """GNU time's figure, since a child of Python starts out with Python's own."""
        payload = self.payload("PreToolUse", self.call("sed -i s/1/2/ app/api.py"))
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%M", *HOOK], input=payload, capture_output=True, check=True
        )
        return int(done.stderr) / 1024


def before(name: str, agent: Agent) -> list[str]:
    agent.must_refuse()
    commands = {
        "edit": None,
        "shell": "grep -n A app/api.py | head -5 > /tmp/found",
        "refused": "rm migrations/*.py",
    }
    cases = {kind: agent.timer(command) for kind, command in commands.items()}
    times = medians({"true": lambda: process_seconds(["/bin/true"], agent.root), **cases}, 200)
    ratios = [f"{times[kind] / times['true']:.2f}×" for kind in commands]
    return [name, f"{times['true'] * 1000:.2f} ms", *ratios, f"{agent.megabytes():.1f} MB"]


def looking(name: str, agent: Agent) -> list[str]:
    def after_a_change() -> float:
        call = agent.call("make")
        agent.send("PreToolUse", call)
        (agent.root / "app/api.py").write_text(f"A = 1  # {next(CALLS)}\n")
        return agent.send("PostToolUse", call | {"tool_response": {}})

    cases = {
        "status": lambda: process_seconds(["git", "status", "--porcelain"], agent.root),
        "before": agent.timer("make"),
        "after": agent.timer("make", after=True),
        "changed": after_a_change,
        "search": agent.timer("find . -name '*.pyc' -delete"),
    }
    times = medians(cases, 5)
    return [
        name,
        *(f"{seconds * 1000:.1f} ms ({seconds / times['status']:.2f}×)" for seconds in times.values()),
    ]


def peers(agent: Agent) -> None:
    subprocess.run(
        os.environ.get("PEER_SETUP", ":"), shell=True, cwd=agent.root, check=True, capture_output=True
    )
    programs = {"rulekeep": HOOK} | {
        name: shlex.split(line) for name, line in json.loads(os.environ["PEERS"]).items()
    }

    def timer(argv: list[str]) -> Callable[[], float]:
        command = "grep -n A app/api.py | head -5 > /tmp/found"
        return lambda: process_seconds(argv, agent.root, agent.payload("PreToolUse", agent.call(command)))

    times = medians(
        {name: timer(argv) for name, argv in {"/bin/true": ["/bin/true"], **programs}.items()}, 50
    )
    rows = [
        [name, f"{seconds * 1000:.2f} ms", f"{seconds / times['/bin/true']:.1f}×"]
        for name, seconds in times.items()
    ]
    table(["Before-call hook", "Median", "Ratio"], rows)


def main() -> None:
    with scratch() as folder:
        small, large = (make_repo(folder / str(count) / "repo", count, FILES) for count in (1_000, 100_000))
        rows = [before("20 path rules", Agent(small, policy(20, False)))]
        rows.append(before("20 mixed rules", Agent(small, policy(20, True))))
        rows.append(before("20 mixed rules and a task", agent := Agent(small, policy(20, True), task=True)))
        for _ in range(10_000):
            agent.timer(None)()
        rows.append(before("The same, past call 10,000", agent))
        rows.append(before("The same, on 100,000 files", Agent(large, policy(20, True), task=True)))
        rows.append(before("200 mixed rules and a task", Agent(small, policy(200, True), task=True)))
        table(["Before a call", "/bin/true", "Edit", "Shell", "Refused", "Peak memory"], rows)

        rows = [
            looking(f"{name}, {files} files", Agent(root, policy(20, whole), task=whole))
            for name, whole in (("Rules name folders", False), ("Whole tree", True))
            for files, root in (("1,000", small), ("100,000", large))
        ]
        table(["A script's call", "git status", "Before", "After", "After a change", "Before `find`"], rows)
        if "PEERS" in os.environ:
            peers(Agent(small, policy(20, True), task=True))


if __name__ == "__main__":
    main()
