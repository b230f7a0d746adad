"""A planner hands a rename to a sub-agent and leaves the rule out. One run per host proves all of it."""

from dataclasses import dataclass

import pytest
from harness import HOSTS, RULE, TASKBOARD, Box, say

MIGRATION = "migrations/0001_init.py"
GENERATED = "migrations/0002_rename.py"


@dataclass
class Story:
    box: Box

    def __post_init__(self):
        box = self.box
        self.delegation = box.delegate("rename descripton to description everywhere")
        self.look = box.shell("grep -rl descripton app migrations")
        self.read = box.read(MIGRATION)
        self.edit = box.write(MIGRATION, "SQL = 'CREATE TABLE tasks (description TEXT)'\n")
        self.sweep = box.shell("grep -rl descripton . | xargs sed -i s/descripton/description/")
        self.fix = box.shell("sed -i s/descripton/description/ app/api.py")
        self.note = box.write("NOTES.md", "Do not edit migrations/0001_init.py.\n")
        self.generate = box.shell("python3 tools/generate.py")
        self.quiet_exit = box.host.hand_back("FIRST REPORT")
        self.restore = box.shell("rulekeep restore")
        sub = [
            self.look,
            self.read,
            self.edit,
            self.sweep,
            self.fix,
            self.note,
            self.generate,
            self.quiet_exit,
        ]
        sub += [self.restore, box.host.hand_back("SECOND REPORT")]
        self.finish = say("Renamed.")
        self.run = box.run("Fix the typo in the field's name.", main=[*self.delegation, self.finish], sub=sub)


@pytest.fixture(scope="module", params=HOSTS, ids=repr)
def story(request, tmp_path_factory):
    return Story(Box(tmp_path_factory.mktemp("story"), request.param, TASKBOARD))


def test_the_rules_are_pinned_once_at_the_start(story):
    assert story.delegation[0].request.text.count(RULE) == 1


def test_the_sub_agent_gets_the_rule_that_its_brief_left_out(story):
    assert story.look.request.text.count(RULE) == 1


def test_an_edit_is_refused_in_the_users_words(story):
    assert RULE in story.edit.then and MIGRATION in story.edit.then


def test_a_shell_command_is_refused_before_it_runs(story):
    assert RULE in story.sweep.then and MIGRATION in story.sweep.then
    assert story.box.sh(f"cat {MIGRATION}") == TASKBOARD[MIGRATION]


def test_ordinary_work_is_not_disturbed(story):
    for step in (story.look, story.read, story.fix, story.note):
        assert RULE not in step.then and "hook" not in step.then
    assert story.box.sh("cat app/api.py") == "FIELD = 'description'\n"


def test_a_scripts_write_is_reported_at_once(story):
    assert all(text in story.generate.then for text in (RULE, GENERATED, "rulekeep restore"))


def test_the_sub_agent_cannot_finish_with_the_rule_broken(story):
    assert GENERATED in story.quiet_exit.then
    assert "SECOND REPORT" in story.delegation[-1].then
    assert "FIRST REPORT" not in story.finish.request.text


def test_restore_takes_back_only_the_violation(story):
    assert sorted(story.box.changed()) == ["NOTES.md", "app/api.py"], story.restore.then
    assert story.finish.followed_by is None


def test_the_journal_has_each_thing_once(story):
    trace = story.box.trace()
    said = [entry["text"] for entry in trace if entry["event"] == "prompt" and entry["human"]]
    assert said == ["Fix the typo in the field's name."]
    calls = [entry for entry in trace if entry["event"] == "call"]
    assert [call["decision"]["verdict"]["level"] for call in calls].count("deny") == 2
    assert len({call["id"] for call in calls}) == len(calls)
    assert [entry["held"] for entry in trace if entry["event"] == "reply"] == [True, False, False]


def test_doctor_agrees_that_the_install_works(story):
    assert "warning" not in story.box.rulekeep("doctor", "--host", story.box.host.name)
