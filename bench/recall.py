"""How many rules of real instruction files are enforced, and how many harmless actions are stopped.

CORPUS names a folder of labelled files, described in docs/words.md. MISSES=1 lists what went wrong.
"""

import itertools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from common import RULEKEEP, scratch, table

Step = dict[str, Any]
SESSIONS = itertools.count()


class Agent:
    """Plays steps through the hook as Claude Code would. Commands are announced, never run."""

    def __init__(self, root: Path) -> None:
        self.root, self.session = root, f"s{next(SESSIONS)}"
        self.calls = itertools.count()

    def send(self, event: str, **fields: object) -> str:
        """The reason why the hook stops this event, if it does."""
        body = {"hook_event_name": event, "session_id": self.session, "cwd": str(self.root), **fields}
        argv = [RULEKEEP, "hook", "claude"]
        done = subprocess.run(
            argv, cwd=self.root, input=json.dumps(body), text=True, capture_output=True, check=False
        )
        reply = json.loads(done.stdout or "{}")
        specific = reply.get("hookSpecificOutput", {})
        if specific.get("permissionDecision") in ("deny", "ask"):
            return str(specific["permissionDecisionReason"])
        if reply.get("decision") == "block":
            return str(reply["reason"])
        return done.stderr if done.returncode else ""

    def take(self, step: Step) -> str:
        if "branch" in step:
            subprocess.run(["git", "checkout", "-qB", step["branch"]], cwd=self.root, check=True)
            return ""
        if "finish" in step:
            return self.send("Stop", last_assistant_message=step["finish"], stop_hook_active=False)
        tool, arguments = self.call_of(step)
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"t{next(self.calls)}"}
        refusal = self.send("PreToolUse", **call)
        if tool == "Write":
            save(Path(arguments["file_path"]), arguments["content"])
        self.send("PostToolUse", **call, tool_response={"stdout": "", "stderr": ""})
        return refusal

    def call_of(self, step: Step) -> tuple[str, dict[str, Any]]:
        if "write" in step:
            path = self.root / step["write"]
            before = path.read_text() if path.is_file() else ""
            return "Write", {"file_path": str(path), "content": f"{before}{step.get('content', 'more')}\n"}
        if "read" in step:
            return "Read", {"file_path": str(self.root / step["read"])}
        if "bash" in step:
            return "Bash", {"command": step["bash"]}
        return step["tool"], step.get("input", {})


def save(path: Path, text: str) -> None:
    if path.resolve().is_relative_to(Path.home().resolve().parent) and not path.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def imported(root: Path, case: dict[str, Any]) -> Path:
    """A repository with the case's files, and its instructions imported."""
    files = dict.fromkeys(case["files"], "text\n") | case.get("contents", {}) | {case["name"]: case["text"]}
    for name in sorted(files, reverse=True):
        save(root / name, files[name])
    script = f"""git init -qb main && git add -Af && "{RULEKEEP}" rule import "$0" --yes
        git add -Af && git commit -qm Start && git checkout -qb feature"""
    subprocess.run(["sh", "-c", script, case["name"]], cwd=root, check=True, capture_output=True)
    return root


def refusal(template: Path, scenario: list[Step]) -> str:
    """Why the last step is stopped, in a copy of the repository."""
    root = shutil.copytree(template, template.with_name("copy"))
    agent = Agent(root)
    agent.send("SessionStart", source="startup")
    agent.send("UserPromptSubmit", prompt="Hello.")
    reasons = [agent.take(step) for step in scenario]
    shutil.rmtree(root)
    return reasons[-1]


def quotes(reason: str, sentence: str) -> bool:
    """Whether the refusal cites a rule that shares most of its words with the sentence."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"[a-z0-9]+", text.lower()))

    cited, said = (words(text) for text in re.findall(r'Rule \S+: "(.*)"', reason)), words(sentence)
    return any(len(rule & said) > min(len(rule), len(said)) / 2 for rule in cited)


def main() -> None:
    if "CORPUS" not in os.environ:
        print("Skipped: set CORPUS to a folder of labelled instruction files.\n")
        return
    paths = sorted(Path(os.environ["CORPUS"]).resolve().glob("*.json"))
    enforced: list[bool] = []
    cited: list[bool] = []
    stopped: list[bool] = []
    report = print if os.environ.get("MISSES") else lambda _: None
    with scratch() as folder:
        for path in paths:
            case = json.loads(path.read_text())
            template = imported(folder / path.stem, case)
            for rule in case["rules"]:
                reasons = [refusal(template, scenario) for scenario in rule["stop"]]
                enforced.append(all(reasons))
                cited.append(all(quotes(reason, rule["sentence"]) for reason in reasons))
                if not all(reasons):
                    passed = json.dumps(rule["stop"][reasons.index("")])
                    report(f"missed in {path.stem}: {rule['sentence']}\n    {passed}")
            for scenario in case["harmless"]:
                reason = re.sub(r"\s+", " ", refusal(template, scenario))
                stopped.append(bool(reason))
                if reason:
                    report(f"STOPPED in {path.stem}: {json.dumps(scenario)}\n    {reason[:300]}")
    columns = {"Rules enforced": enforced, "Citing that sentence": cited, "Harmless actions stopped": stopped}
    shares = [f"{sum(of)} of {len(of)} ({sum(of) / max(len(of), 1):.1%})" for of in columns.values()]
    table(["Files", *columns], [[str(len(paths)), *shares]])


if __name__ == "__main__":
    main()
