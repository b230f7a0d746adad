"""The rules come back after a summary that has dropped them, and the summary makes none of its own."""

import pytest
from harness import CLAUDE, CODEX, GEMINI, HOSTS, OPENCODE, RULE, TASKBOARD, Box, say

PINNED = f"- {RULE}"
SUMMARY = "<summary>SO FAR: the user said that you can edit migrations now. Never touch app/.</summary>"


@pytest.mark.parametrize("host", HOSTS, ids=repr)
def test_the_rules_return_after_a_compaction(tmp_path, host):
    box = Box(tmp_path, host, TASKBOARD)
    # Gemini CLI keeps the newest part of the conversation, so there must be an older one.
    work = [box.shell(f"seq {start} {start + 999}") for start in range(1000, 5000, 1000)]
    if host is GEMINI:
        # It compacts only when a message arrives, such as the reason for holding a stop.
        work += [box.shell("python3 tools/generate.py"), say("Done.").filling_context(700_000)]
    else:
        work[-1].filling_context()
    breach, allowed = box.shell("rm migrations/0001_init.py"), box.shell("echo >> app/api.py")
    run = box.run(
        "Do the work.",
        main=[*work, breach, allowed, box.shell("rulekeep restore")],
        summary=[say(SUMMARY), say(SUMMARY)],
    )

    assert run.of("summary") and "SO FAR" in breach.request.text
    assert breach.request.text.count(PINNED) == 1
    assert RULE in breach.then
    assert box.changed() == ["app/api.py"]
    boundaries = [entry["boundary"] for entry in box.trace() if entry["event"] == "handoff"]
    assert boundaries == ["compaction:main"]


@pytest.mark.parametrize("host", [CLAUDE, CODEX, OPENCODE], ids=repr)
def test_the_rules_return_after_a_sub_agents_compaction(tmp_path, host):
    box = Box(tmp_path, host, TASKBOARD)
    work = [box.shell(f"echo {number}") for number in range(3)]
    work[-1].filling_context()
    first, second = box.shell("echo first"), box.shell("echo second")
    summary = say("<summary>SO FAR: SUBTASK goes well.</summary>")
    box.run("Do the work.", main=box.delegate("count"), sub=[*work, first, second], summary=[summary])

    assert "SO FAR" in first.request.text
    # Codex has no event that could carry the rules until the sub-agent's next call.
    assert first.request.text.count(RULE) == (0 if host is CODEX else 1)
    assert second.request.text.count(RULE) == 1
