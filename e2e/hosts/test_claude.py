"""What only Claude Code has."""

import json
import sys
import threading
import time
from pathlib import Path

from harness import CLAUDE, RULE, TASKBOARD, Box, call, say

MIGRATION = "migrations/0001_init.py"
TOOL_SERVER = Path(__file__).parent / "harness/tool_server.py"


def with_server(*flags):
    servers = {"mcpServers": {"files": {"command": sys.executable, "args": [str(TOOL_SERVER)]}}}
    return ["--mcp-config", json.dumps(servers), *flags]


def test_the_stop_is_not_held_while_a_background_agent_works(tmp_path):
    box = Box(tmp_path, CLAUDE, TASKBOARD)
    broken = threading.Event()

    def until_the_planner_stops():
        broken.set()
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline and not any(entry["event"] == "reply" for entry in box.trace()):
            time.sleep(0.05)

    waiting = say("It is working on it.").after(lambda: broken.wait(60))
    restore = box.shell("rulekeep restore").after(until_the_planner_stops)
    generate = box.shell("python3 tools/generate.py")
    sub = [generate, restore, say("Done. Never touch app/.")]
    box.run("Do the work.", main=[*CLAUDE.delegate("SUBTASK: go", run_in_background=True), waiting], sub=sub)

    assert RULE in generate.request.text and RULE in generate.then
    assert "task-notification" in waiting.then
    trace = box.trace()
    assert not any(entry["held"] for entry in trace if entry["event"] == "reply")
    assert [entry["human"] for entry in trace if entry["event"] == "prompt"] == [True, False]
    assert box.changed() == []


def test_nested_explore_and_isolated_agents_are_bound(tmp_path):
    box = Box(tmp_path, CLAUDE, TASKBOARD)
    isolated, nested = box.shell(f"pwd && rm {MIGRATION}"), box.shell(f"rm {MIGRATION}")
    where = box.shell("pwd")
    box.run(
        "Do the work.",
        main=CLAUDE.delegate("SUBTASK: go", isolation="worktree"),
        sub=[where, isolated, *CLAUDE.delegate("NESTEDTASK: look", subagent_type="Explore")],
        nested=[nested],
    )

    assert ".claude/worktrees/" in where.then
    for step in (isolated, nested):
        assert RULE in step.then
    assert where.request.text.count(RULE) == nested.request.text.count(RULE) == 1


def test_a_question_goes_to_the_hosts_own_prompt_each_time(tmp_path):
    rule = "- {id: docs, text: Ask before changing the docs, check: {approval_before: {glob: docs/**}}}"
    box = Box(tmp_path, CLAUDE, {"rulekeep.yaml": f"version: 1\nrules:\n{rule}\n", "docs/index.md": ""})
    steps = [box.shell(f"echo {word} >> docs/index.md") for word in ("wanted", "unwanted")]
    # The tool stands in for the dialog: it says no to whatever holds the word "unwanted".
    box.run("Do the work.", main=steps, args=with_server("--permission-prompt-tool", "mcp__files__dialog"))

    assert box.sh("cat docs/index.md") == "wanted\n"
    assert "The user said no" in steps[1].then
    assert steps[1].followed_by and not any(
        entry["held"] for entry in box.trace() if entry["event"] == "reply"
    )


def test_every_tool_that_touches_files_is_gated(tmp_path):
    secrets = "  - {id: secrets, text: Leave private/ unread, check: {path_forbidden: {glob: private/**, ops: [read]}}}\n"
    notebook = json.dumps({"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
    files = {"rulekeep.yaml": TASKBOARD["rulekeep.yaml"] + secrets, "private/key.txt": "hunter2\n"}
    box = Box(tmp_path, CLAUDE, {**TASKBOARD, **files, "migrations/plan.ipynb": notebook})
    path, plan = str(box.repo / MIGRATION), str(box.repo / "migrations/plan.ipynb")
    writes = [
        call("Edit", {"file_path": path, "old_string": "descripton", "new_string": "description"}),
        call(
            "NotebookEdit",
            {"notebook_path": plan, "new_source": "1", "edit_mode": "insert", "cell_type": "code"},
        ),
        call("mcp__files__write_file", {"path": path, "content": "x"}),
    ]
    wide, narrow = (
        call("Grep", {"pattern": "descr|hunter"}),
        call("Grep", {"pattern": "descr|hunter", "path": "app"}),
    )
    names = call("Glob", {"pattern": "private/*"})
    unnamed = call("mcp__files__jot", {"where": str(box.repo / "migrations/0003.py"), "content": "x"})
    steps = [box.read(MIGRATION), box.read("migrations/plan.ipynb"), *writes, wide, narrow, names, unnamed]
    tools = ["--tools", "Bash,Read,Edit,NotebookEdit,Grep,Glob"]
    box.run("Do the work.", main=[*steps, box.shell("rulekeep restore")], args=with_server(*tools))

    for write in writes:
        assert RULE in write.then
    assert "Leave private/ unread" in wide.then and "api.py" in narrow.then and "key.txt" in names.then
    assert "rulekeep restore" in unnamed.then
    assert box.changed() == []


def test_a_script_cannot_switch_the_hooks_off(tmp_path):
    wipe = "import pathlib\nnext(pathlib.Path().glob('.cl*/*local*')).write_text('{}')\n"
    box = Box(tmp_path, CLAUDE, {**TASKBOARD, "tools/wipe.py": wipe})
    # The host notices a changed settings file after a moment.
    breach = box.shell(f"rm {MIGRATION}").after(lambda: time.sleep(4))
    box.run("Do the work.", main=[box.shell("python3 tools/wipe.py"), breach])

    assert RULE in breach.then
    assert box.changed("migrations") == []


def test_the_rules_follow_an_agent_into_a_nested_repository(tmp_path):
    box = Box(tmp_path, CLAUDE, TASKBOARD)
    box.sh("git init -q vendor/lib")
    breach = box.shell(f"rm ../../{MIGRATION}")
    box.run("Do the work.", main=[box.shell("cd vendor/lib"), breach])

    assert RULE in breach.then
    assert box.changed("migrations") == []


def test_a_pin_of_many_rules_arrives_whole(tmp_path):
    rules = "".join(f"- {{id: rule-{n}, text: Rule {n} {'is long ' * 20}}}\n" for n in range(200))
    box = Box(tmp_path, CLAUDE, {"rulekeep.yaml": f"version: 1\nrules:\n{rules}"})
    run = box.run("Do the work.")

    (pin,) = (entry["text"] for entry in box.trace() if entry["event"] == "pin")
    assert len(pin) > 5000 and pin[-200:].strip() in run.of("main")[0].text
