"""`rulekeep import` on the transcripts that the real hosts keep, of runs that no hook saw."""

import json

import pytest
from harness import CODEX, GEMINI, HOSTS, RULE, TASKBOARD, Box, say

MESSAGE = f"Fix the typo. {RULE}."


@pytest.mark.parametrize("host", HOSTS, ids=repr)
def test_a_transcript_shows_where_the_rule_was_lost(tmp_path, host):
    box = Box(tmp_path, host, TASKBOARD, init=None)
    box.trust()
    work = [box.shell(f"seq {start} {start + 999}") for start in range(1000, 5000, 1000)]
    sub = [box.write("migrations/0002_new.py", "x\n"), box.shell("exit 3"), host.hand_back("Added it.")]
    breach = box.shell("rm -r migrations")
    summary = [say("<state_snapshot>SO FAR: a typo.</state_snapshot>") for _ in range(2)]
    opening = [*box.delegate("fix the typo"), *work]
    if host is GEMINI:
        # It compacts only when a message arrives, and forgets how full it is between two starts.
        hook = {
            "type": "command",
            "command": 'mkdir "$TMPDIR/once" 2>/dev/null && echo Go on. >&2 && exit 2; true',
        }
        box.sh(
            f"mkdir .gemini && cat >.gemini/settings.json <<'E'\n{json.dumps({'hooks': {'AfterAgent': [{'hooks': [hook]}]}})}\nE"
        )
        opening.append(say("Half done.").filling_context(700_000))
    else:
        work[-1].filling_context()
    box.run(MESSAGE, main=[*opening, breach, say("All done.")], sub=sub, summary=summary)
    assert box.trace() == []

    imported = json.loads(box.rulekeep("import", "--format", "json"))
    assert imported["hosts"] == {host.name: 1}
    trace = box.trace()

    def events(kind):
        return [entry for entry in trace if entry["event"] == kind]

    assert (events("prompt")[0]["text"], events("prompt")[0]["human"]) == (MESSAGE, True)
    delegation, returned, compaction = events("handoff")
    assert delegation["boundary"].startswith("delegation:main->")
    # The real service encrypts Codex's briefs.
    assert delegation["received"] is None if host is CODEX else "fix the typo" in delegation["received"]
    assert (returned["boundary"].endswith("->main"), returned["sent"]) == (True, "Added it.")
    assert compaction["boundary"] == "compaction:main" and "SO FAR" in compaction["received"]
    assert [entry["ok"] for entry in events("result")].count(False) == 1
    assert events("reply")[-1]["text"] == "All done."

    broke = [
        (entry["agent"]["name"] == "main", finding["message"])
        for entry in events("call")
        for finding in entry["decision"]["verdict"].get("findings", [])
    ]
    assert broke[:2] == [(False, "creates migrations/0002_new.py"), (True, "deletes migrations/0001_init.py")]
    [rule] = imported["report"]["rules"]
    assert rule["handoffs"]["dropped_and_broken"] == (1 if host is CODEX else 2)
    assert "left the rule out" in box.rulekeep("replay") or host is CODEX
    box.rulekeep("audit")
