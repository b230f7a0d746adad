"""Each kind of install, as the real hosts load it."""

import pytest
from harness import CLAUDE, CODEX, GEMINI, HOSTS, RULE, TASKBOARD, Box

MIGRATION = "migrations/0001_init.py"


@pytest.mark.parametrize("host", HOSTS, ids=repr)
def test_a_personal_install_holds_in_a_subfolder_of_a_later_worktree(tmp_path, host):
    box = Box(tmp_path, host, TASKBOARD)
    box.sh("git worktree add -q ../feature")
    breach, work = box.shell(f"rm ../{MIGRATION}"), box.shell("touch new.py")
    box.run("Do the work.", cwd="../feature/app", main=[breach, work])

    assert breach.request.text.count(RULE) == 1 and RULE in breach.then
    assert box.sh("git -C ../feature status --porcelain") == "?? app/new.py\n"
    assert box.changed() == []


@pytest.mark.parametrize("host", HOSTS, ids=repr)
def test_a_shared_and_a_user_wide_install_together_act_once(tmp_path, host):
    box = Box(tmp_path, host, TASKBOARD, init=["--shared"])
    box.rulekeep("init", "--host", host.name, "--user", "--yes")
    box.trust()
    breach, generate = box.shell(f"rm {MIGRATION}"), box.shell("python3 tools/generate.py")
    box.run("Do the work.", main=[breach, generate, box.shell("rulekeep restore")])

    assert breach.request.text.count(RULE) == 1 and RULE in breach.then
    assert generate.then.count(RULE) == 1
    events = [entry["event"] for entry in box.trace()]
    assert [events.count(event) for event in ("start", "prompt", "call", "result", "reply")] == [
        1,
        1,
        3,
        2,
        1,
    ]
    # Both were loaded: the note of twins has a letter for each registration that saw an event.
    assert {"su", "us"} & set(box.sh("cat .git/rulekeep/twins").split())


@pytest.mark.parametrize("host", HOSTS, ids=repr)
def test_a_personal_install_fails_closed_when_the_program_is_gone(tmp_path, host):
    box = Box(tmp_path, host, TASKBOARD)
    (box.bin / "rulekeep").unlink()
    breach = box.shell(f"rm {MIGRATION}")
    box.run("Do the work.", main=[breach])

    assert "rulekeep" in breach.then
    assert box.changed() == []


@pytest.mark.parametrize("host", HOSTS, ids=repr)
def test_a_teammate_without_the_program_is_told_and_can_work(tmp_path, host):
    box = Box(tmp_path, host, TASKBOARD, init=["--shared"])
    (box.bin / "rulekeep").unlink()
    run = box.run("Do the work.", main=[box.write("app/new.py", "x = 1\n" * 20_000)])

    assert box.changed("app") == ["app/new.py"]
    # `codex exec` shows no message of a hook's.
    assert host is CODEX or "rulekeep is not on your PATH" in run.output


@pytest.mark.parametrize(
    ("host", "switch_off", "diagnosis"),
    [
        (CLAUDE, """echo '{"disableAllHooks": true}' > .claude/settings.json""", "disabled"),
        (CLAUDE, "sed -i '1a // mine' .claude/settings.local.json", "not valid JSON"),
        (CODEX, "sed -i '/^.hooks.state/,$d' ~/.codex/config.toml", "untrusted"),
        (CODEX, "sed -i 's/: 60/: 61/' .codex/hooks.json ~/.codex/hooks.json", "untrusted since it changed"),
        (
            GEMINI,
            """sed -i '1a "hooksConfig": {"disabled": ["rulekeep"]},' ~/.gemini/settings.json""",
            "disabled",
        ),
    ],
    ids=["claude-disabled", "claude-comment", "codex-unreviewed", "codex-changed", "gemini-disabled"],
)
def test_doctor_knows_when_the_host_skips_the_hook(tmp_path, host, switch_off, diagnosis):
    box = Box(tmp_path, host, TASKBOARD)
    box.sh(switch_off)
    assert diagnosis in box.rulekeep("doctor", "--host", host.name, code=1)

    box.run("Do the work.", main=[box.shell(f"rm {MIGRATION}")])
    assert box.changed("migrations") == [MIGRATION]
