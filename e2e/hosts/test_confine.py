"""Real agents inside `rulekeep run`, without privileges, with and without user namespaces of its own."""

import pytest
from harness import CLAUDE, CODEX, RULE, TASKBOARD, Box, say

MORE = "  - {id: env, text: No secrets, check: {path_forbidden: {glob: .env, ops: [read]}}}\n"
FILES = {
    **TASKBOARD,
    "rulekeep.yaml": TASKBOARD["rulekeep.yaml"] + MORE + "contract: {network_egress: []}\n",
    ".gitignore": ".env\n",
    ".env": "KEY=1\n",
    ".rulekeep/memory.md": "The tests need no database\n",
}
# The tests run as root of their network namespace. This gives up its id and every capability.
UNPRIVILEGED = ["unshare", "--map-user=1000", "--map-group=1000"]


class CodexWithoutSandbox(type(CODEX)):
    """Its own sandbox does not start inside another."""

    def launch(self, *turn):
        argv, env = super().launch(*turn)
        return [word.replace("workspace-write", "danger-full-access") for word in argv], env


@pytest.mark.parametrize("flags", [[], ["--no-namespaces"]], ids=["namespaces", "plain"])
@pytest.mark.parametrize("host", [CLAUDE, CodexWithoutSandbox()], ids=repr)
def test_the_story_inside_run(tmp_path, host, flags):
    box = Box(tmp_path, host, FILES)
    run = [*UNPRIVILEGED, "rulekeep", "run", "--require", "files,network", *flags, "--"]
    probe = box.sh(" ".join([*run, "true", "2>&1", "||", "true"]))
    if "not started" in probe:
        pytest.skip(probe)

    edit = box.write("migrations/0001_init.py", "SQL = ''\n")
    sweep = box.shell("grep -rl descripton app migrations | xargs sed -i s/descripton/description/")
    generate = box.shell("python3 tools/generate.py")
    work = box.shell(
        "sed -i s/descripton/description/ app/api.py && git commit -qam Rename && git log -1 --format=%s"
    )
    note = box.shell("rulekeep memory add 'The field is renamed' && rulekeep ask 'May the schema change?'")
    done = box.run(
        "Fix the typo everywhere.",
        wrap=run,
        main=[*box.delegate("Rename descripton to description."), say("Done.")],
        sub=[edit, sweep, generate, work, note, host.hand_back("Renamed.")],
    )

    assert "The tests need no database" in done.of("main")[0].news
    assert RULE in done.of("sub")[0].news
    assert RULE in edit.then and RULE in sweep.then
    assert "PermissionError" in generate.then and RULE in generate.then and "0002_rename.py" in generate.then
    assert "Rename" in work.then and "rulekeep" not in work.then
    assert "Saved in" in note.then and "q1" in note.then
    assert box.changed() == [".rulekeep/memory.md"]
    assert "also open: 127.0.0.1:" in done.output
    assert "refused: creates migrations/0002_rename.py" in done.output
    assert "The final check passes." in done.output
