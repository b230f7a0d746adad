"""The deviation rules in real hosts, and the agent's verbs inside Codex's sandbox."""

import json

import pytest
from harness import CLAUDE, CODEX, GEMINI, Box, call, say

PLAN = """---
phase: 2
plan: 4
files_modified: [app/paging.py, db/]
---
<objective>Keep a user's filters from page to page.</objective>
<task><name>Task 1: Paging</name><verify><automated>python3 -B app/paging.py</automated></verify></task>
"""
FILES = {
    "plans/2-4-PLAN.md": PLAN,
    "app/paging.py": "from pages import count\n\nassert count(20, 10) == 2\n",
    "app/pages.py": "def count(total, size):\n    return total // size + 1\n",
}
FIXED = "def count(total, size):\n    return -(-total // size)\n"
TABLE = "CREATE TABLE saved_filters (id integer);\n"


def started(folder, host):
    box = Box(folder, host, FILES)
    box.rulekeep("task", "start", "plans/2-4-PLAN.md")
    return box


def deviations(box, *file):
    return json.loads(box.rulekeep("deviations", *file, "--format", "json"))["deviations"]


@pytest.mark.parametrize("host", [CLAUDE, CODEX, GEMINI], ids=repr)
def test_a_bug_fix_passes_and_a_table_waits_for_the_user(tmp_path, host):
    box = started(tmp_path, host)
    record = "rulekeep deviate --rule 1 --description"
    look, fix = box.read("app/pages.py"), box.write("app/pages.py", FIXED)
    filed = box.shell(f"{record} 'Page count was one too high' --location app/pages.py:2")
    mislabelled = box.shell(f"{record} 'Filters get lost' --location db/002.sql")
    table = box.write("db/002.sql", TABLE)
    box.run("Do the task.", main=[look, fix, filed, mislabelled, table, say("I wait for the user.")])

    assert "architectural_change" in look.request.text
    assert box.sh("cat app/pages.py") == FIXED
    assert "creates the table saved_filters" in table.then and box.changed("db") == []
    [question] = json.loads(box.rulekeep("questions", "--format", "json"))["questions"]
    assert question["deviation_rule"] == 4

    table, verify = box.write("db/002.sql", TABLE), box.shell("rulekeep task verify")
    # The statement is put together at run time, so the gate cannot see it coming.
    program = "print('CREATE', 'TAB' + 'LE audit_log (id integer);', file=open('db/003.sql', 'w'))"
    second, again = box.shell(f'python3 -c "{program}"'), box.shell("rulekeep task verify")
    undo, close = box.shell("rm db/003.sql"), box.shell("rulekeep task verify && rulekeep task close")
    steps = [table, verify, second, again, undo, close, say("Done.")]
    box.run(f"approve {question['id']}", resume=True, main=steps)

    assert "Verified." in verify.then
    assert "creates the table audit_log" in second.then
    assert "Not verified." in again.then and "audit_log" in again.then
    assert "Closed." in close.then
    assert box.sh("cat db/*.sql") == TABLE
    written = deviations(box, "plans/2-4-SUMMARY.md")
    assert [(entry["type"], entry.get("status")) for entry in written] == [
        ("bug_fix", None),
        ("bug_fix", None),
        ("architectural_change", "APPROVED"),
    ]
    assert written[0]["description"] == "Page count was one too high" and written[2]["backed"]


def check_the_verbs(box, steps):
    scope, explain, _, _, verify, _ = steps
    run = box.run("Do the task.", main=[probe := box.shell("touch .git/probe"), *steps, say("Halted.")])

    assert "Read-only file system" in probe.then
    assert "app/paging.py" in scope.then and "off scope" in explain.then
    assert "Not verified." in verify.then and "AssertionError" in verify.then
    questions = json.loads(box.rulekeep("questions", "--format", "json"))["questions"]
    assert [question["deviation_rule"] for question in questions] == [None, 4], run.output
    assert [entry["changes"] for entry in deviations(box)] == [["table:filters"]]
    status = json.loads(box.rulekeep("task", "status", "--format", "json"))
    assert (status["halted"], status["verified"]) == ("Stuck", "failed")


def test_the_shell_verbs_work_in_the_sandbox_of_codex(tmp_path):
    box = started(tmp_path, CODEX)
    commands = [
        "status",
        "explain --write app/pages.py",
        "ask 'The docs are wrong' --glob 'docs/**'",
        "deviate --rule 4 --description Storage --proposed 'A filters table'",
        "task verify",
        "task halt Stuck",
    ]
    check_the_verbs(box, [box.shell(f"rulekeep {command}") for command in commands])


CALLS = {
    "scope": {},
    "explain": {"write": ["app/pages.py"]},
    "ask": {"reason": "The docs are wrong", "glob": ["docs/**"]},
    "deviate": {"rule": 4, "description": "Storage", "proposed": "A filters table"},
    "verify": {},
    "halt": {"reason": "Stuck"},
}


def test_the_tools_work_beside_the_sandbox_of_codex(tmp_path):
    box = started(tmp_path, CODEX)
    # With nobody to ask, Codex refuses a tool that runs commands, unless its user has allowed it.
    config = box.repo / ".codex/config.toml"
    config.write_text(
        f'{config.read_text()}\n[mcp_servers.rulekeep.tools.verify]\napproval_mode = "approve"\n'
    )
    check_the_verbs(box, [CODEX.script(f"mcp__rulekeep__{name}", given) for name, given in CALLS.items()])


def test_an_agent_starts_a_task_from_the_sandbox_of_codex(tmp_path):
    box = Box(tmp_path, CODEX, FILES)
    start = box.shell("rulekeep task start plans/2-4-PLAN.md --task 1")
    box.run("Do the task.", main=[start, say("Started.")])

    assert "Started." in start.then and "architectural_change" in start.then
    assert json.loads(box.rulekeep("task", "show", "--format", "json"))["task_id"] == "2-4-task-1"


def test_init_registers_the_server_with_claude(tmp_path):
    box = started(tmp_path, CLAUDE)
    step = call("mcp__rulekeep__deviate", CALLS["deviate"])
    box.run("Do the task.", main=[step, say("I wait.")])

    assert "question q1 waits" in step.then
    assert [entry["status"] for entry in deviations(box)] == ["PENDING_APPROVAL"]
