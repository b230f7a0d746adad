"""The Action's script, the pre-commit hook, SARIF and the schemas, with the tools that read them."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
RULEKEEP = os.environ["RULEKEEP"]
POLICY = "rules: [{id: no-db, text: 'Leave {db} alone', check: {path_forbidden: db/}}]\n"
# Stands in for GitHub's API: each path is answered from a file.
FAKE_GH = '#!/bin/bash\npath=${*: -1}\nexec cat "$HOME/api/${path//\\//_}"\n'


class Repo:
    def __init__(self, folder):
        self.home, self.root = folder / "home", folder / "repo"
        for name in ("home/api", "home/bin", "repo/db"):
            (folder / name).mkdir(parents=True)
        (self.home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
        (self.home / "bin/rulekeep").symlink_to(RULEKEEP)
        (self.home / "bin/gh").write_text(FAKE_GH)
        (self.home / "bin/gh").chmod(0o755)
        (self.root / "rulekeep.yaml").write_text(POLICY)
        (self.root / "db/1.sql").write_text("a\n")
        self.sh("git init -qb main && git add -A && git commit -qm Start")
        self.sh("git update-ref refs/remotes/origin/main main && git switch -qc work")

    def sh(self, script, code=0, **variables):
        env = {"HOME": str(self.home), "PATH": f"{self.home}/bin:{os.environ['PATH']}", **variables}
        done = subprocess.run(
            ["bash", "-c", script], cwd=self.root, env=env, text=True, capture_output=True, check=False
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    def action(self, code, labels=(), head="work", base="main", **inputs):
        """Runs the Action's last step with its own defaults. `labels` are (name, giver, kind, role)."""
        action = yaml.safe_load((ROOT / "action.yml").read_text())
        values = {name: spec["default"] for name, spec in action["inputs"].items()}
        values |= {name.replace("_", "-"): value for name, value in inputs.items()}
        values |= {"program": RULEKEEP, "token": "unused"}
        step = action["runs"]["steps"][-1]
        env = {name: values[re.search(r"inputs\.([\w-]+)", text)[1]] for name, text in step["env"].items()}
        events = [{"event": "closed"}]
        for name, giver, kind, role in labels:
            events.append(
                {"event": "labeled", "label": {"name": name}, "actor": {"login": giver, "type": kind}}
            )
            (self.home / f"api/repos_o_r_collaborators_{giver}_permission").write_text(
                json.dumps({"role_name": role})
            )
        # `gh api --paginate` prints one list per page.
        (self.home / "api/repos_o_r_issues_7_events").write_text(
            json.dumps(events[:1]) + json.dumps(events[1:])
        )
        pull_request = {
            "number": 7,
            "user": {"login": "dev"},
            "base": {"ref": base, "sha": "1" * 40},
            "head": {"ref": head},
            "labels": [{"name": name} for name, *_ in labels],
        }
        (self.home / "event").write_text(json.dumps({"pull_request": pull_request}))
        for name, file in {"EVENT_PATH": "event", "OUTPUT": "output", "STEP_SUMMARY": "summary"}.items():
            env[f"GITHUB_{name}"] = str(self.home / file)
        return self.sh(step["run"], code, GITHUB_ACTION_PATH=str(ROOT), GITHUB_REPOSITORY="o/r", **env)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path)


@pytest.fixture
def broken(repo):
    repo.sh("echo b >'db/2 é.sql' && git add -A && git commit -qm Work")
    return repo


def test_the_action_is_well_formed():
    subprocess.run(
        ["check-jsonschema", "--builtin-schema", "github-actions", ROOT / "action.yml"], check=True
    )


def test_the_action_annotates_summarises_and_blocks(broken):
    assert "::error file=db/2 é.sql,title=rulekeep no-db::" in broken.action(1, sarif="../out.sarif")
    assert "rulekeep: blocked" in (broken.home / "summary").read_text()
    assert (broken.home / "output").read_text() == "verdict=block\n"
    assert json.loads((broken.root / "../out.sarif").read_text())["runs"][0]["results"]


@pytest.mark.parametrize(
    ("label", "code"),
    [
        (("rulekeep-waive", "owner", "User", "admin"), 0),
        (("rulekeep-waive:no-db", "owner", "User", "maintain"), 0),
        (("rulekeep-waive:other", "owner", "User", "admin"), 1),
        (("rulekeep-waive", "helper", "User", "triage"), 1),
        (("rulekeep-waive", "app", "Bot", "admin"), 1),
        (("rulekeep-waiver", "owner", "User", "admin"), 1),
    ],
)
def test_only_a_maintainers_label_waives(broken, label, code):
    assert ("waived by owner" in broken.action(code, [label])) == (code == 0)


def test_the_action_can_be_limited_to_agents(broken):
    assert "skipped" in broken.action(0, only_agents="true")
    broken.action(1, head="codex/fix", only_agents="true")
    broken.sh("git commit -q --amend -m Work -m 'Co-Authored-By: helper[bot] <bot@example.com>'")
    broken.action(1, only_agents="true")


def test_a_missing_base_never_passes_or_skips(broken):
    assert "is not a commit" in broken.action(2, base="gone", only_agents="true")


def test_sarif_is_valid(broken):
    (broken.home / "t.yaml").write_text("allowed_files: []\n")
    command = "rulekeep check --base main --contract ~/t.yaml --format sarif"
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text())
    for extra, code in [("", 1), (" --waive all --by owner", 0)]:
        log = json.loads(broken.sh(command + extra, code))
        jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())
        assert len(log["runs"][0]["results"]) == 3


def test_pre_commit_refuses_a_commit_that_only_deletes(repo):
    hooks = repo.home / "hooks"
    hooks.mkdir()
    shutil.copy(ROOT / ".pre-commit-hooks.yaml", hooks)
    revision = repo.sh(
        "cd ~/hooks && git init -qb main && git add -A && git commit -qm Hooks && git rev-parse HEAD"
    )
    config = {"repos": [{"repo": str(hooks), "rev": revision.strip(), "hooks": [{"id": "rulekeep"}]}]}
    (repo.root / ".pre-commit-config.yaml").write_text(yaml.safe_dump(config))
    repo.sh("pre-commit install && git add -A && git commit -qm Configure")
    assert "deletes db/1.sql" in repo.sh("git rm -q db/1.sql && git commit -m Delete", 1)


def test_the_schemas_accept_the_fixtures_and_refuse_mistakes(repo):
    policy, contract = (json.loads(repo.sh(f"rulekeep schema {name}")) for name in ("policy", "contract"))
    core = ROOT / "crates/rulekeep-core/tests/fixtures"
    fixtures = [core / "policy-v1.yaml", *(ROOT / "crates/rulekeep/tests/fixtures/checks").glob("*.yaml")]
    assert len(fixtures) > 15
    for fixture in fixtures:
        jsonschema.validate(yaml.safe_load(fixture.read_text()), policy)
    jsonschema.validate(yaml.safe_load((core / "contract-v1.yaml").read_text()), contract)
    jsonschema.validate(
        {"allowedPaths": ["src/"], "protectedPaths": [], "requiredCommands": ["make"]}, contract
    )
    for check in [
        {"path_forbiden": "a"},
        {"path_forbidden": {"golb": "a"}},
        {"path_forbidden": {"ops": ["burn"]}},
    ]:
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({"rules": [{"id": "r", "text": "t", "check": check}]}, policy)
