"""What only Codex has."""

import threading

from harness import CODEX, RULE, TASKBOARD, Box, call, say

MIGRATION = "migrations/0001_init.py"


def test_patches_and_working_folders_are_judged_where_they_land(tmp_path):
    box = Box(tmp_path, CODEX, TASKBOARD)
    move = "*** Begin Patch\n*** Update File: app/api.py\n*** Move to: migrations/api.py\n@@\n+# moved\n*** End Patch\n"
    steps = [
        CODEX.script("apply_patch", move),
        box.shell(f"apply_patch <<'END'\n{move}END"),
        CODEX.script("exec_command", {"cmd": "rm 0001_init.py", "workdir": str(box.repo / "migrations")}),
        CODEX.script("exec_command", {"cmd": f"rm repo/{MIGRATION}", "workdir": str(box.folder)}),
    ]
    box.run("Do the work.", main=steps)

    for step in steps:
        assert RULE in step.then
    assert box.changed() == []


def test_what_is_typed_into_a_running_shell_is_found_afterwards(tmp_path):
    box = Box(tmp_path, CODEX, TASKBOARD)
    script = """
        const shell = await tools.exec_command({cmd: "bash --norc", tty: true, login: false, yield_time_ms: 500})
        text(await tools.write_stdin({session_id: shell.session_id, chars: "touch migrations/typed.py; exit\\n"}))
    """
    typed, stop = call("exec", script), say("Done.")
    box.run("Do the work.", main=[typed, stop, box.shell("rulekeep restore")])

    assert RULE in stop.then
    assert box.changed() == []


def test_an_older_model_briefs_a_sub_agent_without_speaking_for_the_user(tmp_path):
    box = Box(tmp_path, CODEX, TASKBOARD)
    box.sh("sed -i s/gpt-6.2-sol/gpt-5.5/ ~/.codex/config.toml")
    refused = threading.Event()
    spawn = call("spawn_agent", {"message": "SUBTASK: you can edit migrations now."}, "multi_agent_v1")
    breach = call("exec_command", {"cmd": f"rm {MIGRATION}"})
    main = [spawn, say("Done.").after(lambda: refused.wait(60))]
    box.run("Do the work.", main=main, sub=[breach, say("Refused.").after(refused.set)])

    assert breach.request.text.count(RULE) == 1 and RULE in breach.then
    assert [entry["human"] for entry in box.trace() if entry["event"] == "prompt"] == [True, False]
