"""Runs a real agent program in a scratch repository against a scripted model.

    def test_a_forbidden_write_is_refused(tmp_path):
        box = Box(tmp_path, CLAUDE, TASKBOARD)  # a committed repository, after `rulekeep init`
        edit = box.write("migrations/0001_init.py", "x")
        box.run("Fix the typo.", main=[edit, say("Done.")])
        assert RULE in edit.then  # what the model read next
        assert box.changed() == []

Put such a test in any `test_*.py` beside this package. A run costs between one second (Claude Code,
Codex) and twenty (OpenCode), so let one run prove several things.
"""

from .box import RULE, TASKBOARD, Box, Run
from .hosts import CLAUDE, CODEX, GEMINI, HOSTS, OPENCODE, Host
from .model import URL, Request, Step, call, say

__all__ = [
    "CLAUDE",
    "CODEX",
    "GEMINI",
    "HOSTS",
    "OPENCODE",
    "RULE",
    "TASKBOARD",
    "URL",
    "Box",
    "Host",
    "Request",
    "Run",
    "Step",
    "call",
    "say",
]
