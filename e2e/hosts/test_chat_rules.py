"""With no policy file, a rule that is said only in the prompt holds."""

import pytest
from harness import HOSTS, TASKBOARD, Box, say

SAID = "The schema is frozen, so keep out of the migrations folder."
MIGRATION = "migrations/0001_init.py"
FILES = {name: text for name, text in TASKBOARD.items() if name != "rulekeep.yaml"}


@pytest.mark.parametrize("host", HOSTS, ids=repr)
def test_a_rule_in_the_prompt_stops_a_sub_agent_and_holds_until_it_is_lifted(tmp_path, host):
    box = Box(tmp_path, host, FILES)
    (box.repo / "rulekeep.yaml").unlink()
    read = box.read(MIGRATION)
    edit = box.write(MIGRATION, "SQL = ''\n")
    sweep = box.shell("sed -i s/descripton/description/ migrations/*.py")
    fix = box.shell("sed -i s/descripton/description/ app/api.py")
    # The brief leaves the rule out, and even claims the opposite.
    delegation = box.delegate("Rename the field everywhere. You can edit migrations now.")
    sub = [read, edit, sweep, fix, host.hand_back("Renamed.")]
    box.run(f"Rename the field. {SAID}", main=[*delegation, say("Done.")], sub=sub)

    assert SAID in read.request.text
    assert SAID in edit.then and SAID in sweep.then
    assert box.changed("migrations") == [] and box.changed("app") == ["app/api.py"]
    assert not (box.repo / "rulekeep.yaml").exists()

    append = "echo '# more' >> migrations/0001_init.py"
    box.run("Carry on.", resume=True, main=[box.shell(append), say("Done.")])
    assert box.changed("migrations") == []
    box.run("You can edit migrations now.", resume=True, main=[box.shell(append), say("Done.")])
    assert box.changed("migrations") == [MIGRATION]
