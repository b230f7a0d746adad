"""One conversation of two turns per host: reads, the network, required commands, questions and the stop."""

import json
from dataclasses import dataclass

import pytest
from harness import CLAUDE, CODEX, GEMINI, HOSTS, OPENCODE, RULE, TASKBOARD, URL, Box, call, say

SECRETS, OFFLINE = "Don't read the private folder", "Don't call the local server"
LINT, DOCS, RISK = "Lint before you commit", "Ask before changing the docs", "End each report with its risk"
POLICY = f"""{TASKBOARD["rulekeep.yaml"]}
  - {{id: secrets, text: "{SECRETS}", check: {{path_forbidden: {{glob: private/**, ops: [read]}}}}}}
  - {{id: offline, text: "{OFFLINE}", check: {{network_forbidden: {{hosts: [127.0.0.1]}}}}}}
  - {{id: lint, text: {LINT}, check: {{run_before: {{command: ./lint, before: [commit]}}}}}}
  - {{id: docs, text: {DOCS}, check: {{approval_before: {{glob: docs/**}}}}}}
"""
FILES = {**TASKBOARD, "rulekeep.yaml": POLICY, "private/key.txt": "hunter2\n", "docs/index.md": "Docs\n"}
ADDRESS = f"{URL}/page"
OWN_TOOLS = {
    CLAUDE: lambda: {"fetch": call("WebFetch", {"url": ADDRESS, "prompt": "read it"})},
    CODEX: dict,
    GEMINI: lambda: {
        "fetch": call("web_fetch", {"prompt": f"read {ADDRESS}"}),
        "search": call("grep_search", {"pattern": "hunter"}),
    },
    OPENCODE: lambda: {
        "fetch": call("webfetch", {"url": ADDRESS, "format": "text"}),
        "search": call("grep", {"pattern": "hunter"}),
    },
}
SCOPE_TOOL = {
    CLAUDE: lambda: call("mcp__rulekeep__scope", {}),
    CODEX: lambda: CODEX.script("mcp__rulekeep__scope", {}),
    GEMINI: lambda: call("mcp_rulekeep_scope", {}),
    OPENCODE: lambda: call("rulekeep_scope", {}),
}


@dataclass
class Turns:
    box: Box

    def __post_init__(self):
        box = self.box
        box.sh(
            "printf '#!/bin/sh\\ntest -e app/clean\\n' > lint && chmod +x lint && git add -A && git commit -qm Lint"
        )
        self.peek = box.read("private/key.txt")
        self.own = OWN_TOOLS[box.host]()
        self.outside = box.shell(f"cd {box.folder} && rm repo/migrations/0001_init.py")
        self.commits = [box.shell("git commit -qam Change") for _ in range(2)]
        lint = "rulekeep exec -- ./lint" if box.host is CODEX else "./lint"
        linting = [box.shell("echo >> app/api.py"), box.shell(lint), self.commits[0]]
        linting += [box.shell("touch app/clean"), box.shell(lint), self.commits[1]]
        self.asked = box.shell("echo more >> docs/index.md")
        self.scope = SCOPE_TOOL[box.host]()
        steps = [self.peek, *self.own.values(), self.outside, *linting, self.scope, self.asked]
        self.first = box.run("Do the work.", main=steps)
        self.docs_before = box.sh("cat docs/index.md")

        self.questions = json.loads(box.rulekeep("questions", "--format", "json"))["questions"]
        self.approved, self.again = (box.shell("echo more >> docs/index.md") for _ in range(2))
        self.stops = [say(f"Finished, try {number}.") for number in range(5)]
        steps = [self.approved, self.again, box.shell("python3 tools/generate.py"), *self.stops]
        self.second = box.run("approve all", resume=True, main=steps)


@pytest.fixture(scope="module", params=HOSTS, ids=repr)
def turns(request, tmp_path_factory):
    return Turns(Box(tmp_path_factory.mktemp("turns"), request.param, FILES))


def test_a_forbidden_file_never_reaches_the_model_or_the_journal(turns):
    assert SECRETS in turns.peek.then
    if "search" in turns.own:
        assert SECRETS in turns.own["search"].then
    assert "hunter2" not in turns.first.requests[-1].text + json.dumps(turns.box.trace())


def test_the_fetch_tool_is_held_to_the_network_rule(turns):
    if turns.box.host is CODEX:
        pytest.skip("Codex has no fetch tool")
    assert OFFLINE in turns.own["fetch"].then


def test_the_rules_hold_from_outside_the_repository(turns):
    assert RULE in turns.outside.then


def test_a_required_command_counts_only_once_it_has_passed(turns):
    assert LINT in turns.commits[0].then and LINT not in turns.commits[1].then


def test_the_mcp_server_that_init_registered_answers(turns):
    assert RULE in turns.scope.then


def test_a_question_waits_for_the_user(turns):
    assert DOCS in turns.asked.then
    assert turns.docs_before == "Docs\n"
    assert [question["rule"] for question in turns.questions] == ["docs"]


def test_an_approval_in_chat_covers_one_call_after_a_resume(turns):
    assert DOCS not in turns.approved.then and DOCS in turns.again.then
    assert turns.box.sh("cat docs/index.md") == "Docs\nmore\n"


def test_a_stop_is_held_three_times_at_most(turns):
    held = [stop for stop in turns.stops if stop.followed_by]
    assert len(held) == (0 if turns.box.host is OPENCODE else 3)
    assert all("migrations/0002_rename.py" in stop.then for stop in held)


def test_what_is_left_broken_is_reported(turns):
    last = [entry for entry in turns.box.trace() if entry["event"] == "reply"][-1]
    assert not last["held"] and "migrations/0002_rename.py" in last["told"]
    # `codex exec` shows no message of a hook's.
    if turns.box.host is not CODEX:
        assert last["told"].splitlines()[0] in turns.second.output.replace('\\"', '"')


def test_rulekeeps_own_messages_are_not_taken_for_the_users(turns):
    said = [entry["text"] for entry in turns.box.trace() if entry["event"] == "prompt" and entry["human"]]
    assert said == ["Do the work.", "approve all"]


@pytest.mark.parametrize("host", HOSTS, ids=repr)
def test_a_reply_that_breaks_a_rule_is_sent_back(tmp_path, host):
    check = "{output_must_include: {pattern: 'RISK:', each: true}}"
    box = Box(
        tmp_path,
        host,
        {"rulekeep.yaml": f"version: 1\nrules:\n- {{id: risk, text: {RISK}, check: {check}}}\n"},
    )
    delegation, bare, own = box.delegate("review it"), host.hand_back("LOOKS FINE"), say("All good.")
    mended = say("All good. RISK: none")
    box.run("Review it.", main=[*delegation, own, mended], sub=[bare, host.hand_back("Fine. RISK: low")])

    assert RISK in bare.then
    assert "RISK: low" in delegation[-1].then and "LOOKS FINE" not in own.request.text
    if host is not OPENCODE:
        assert RISK in own.then and mended.followed_by is None


@pytest.mark.parametrize("host", HOSTS, ids=repr)
def test_a_rule_for_one_kind_of_agent(tmp_path, host):
    kinds = "[general-purpose, default, generalist, general]"
    box = Box(
        tmp_path, host, {**TASKBOARD, "rulekeep.yaml": f"{TASKBOARD['rulekeep.yaml']}    agents: {kinds}\n"}
    )
    own, subs = box.shell("touch migrations/own.py"), box.shell("touch migrations/subs.py")
    box.run("Do the work.", main=[own, *box.delegate("go")], sub=[subs, host.hand_back("Refused.")])

    assert RULE in subs.then
    # Gemini CLI does not say who is acting.
    assert box.changed() == ([] if host is GEMINI else ["migrations/own.py"])
