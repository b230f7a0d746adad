"""`rulekeep check` beside `git status`, on a small change in a large repository."""

import subprocess
from functools import partial
from pathlib import Path

from common import RULEKEEP, make_repo, medians, process_seconds, scratch, table

POLICY = "rules:\n" + "".join(
    f"- {{id: r{n}, text: Rule {n}, check: {check}}}\n"
    for n, check in enumerate(
        [f"{{path_forbidden: src/pkg{n}/**}}" for n in range(50, 65)]
        + [
            "{path_forbidden: '*.pem'}",
            "{command_forbidden: git push --force}",
            "{content_forbidden: {pattern: 'skip\\(', glob: '*.py'}}",
            "{changes_together: {when_changed: src/pkg70/**, must_change: README.md}}",
            "dependencies_frozen",
        ]
    )
)
CONTRACT = "{task_id: t, allowed_files: src/pkg1/**, forbidden_files: src/pkg2/**}"
COMMITTED = (
    "git switch -qc work && for f in src/pkg1/mod1?.py; do echo 'A = 1' >>$f; done && git commit -qam Work"
)
UNCOMMITTED = (
    "for f in src/pkg1/mod2?.py src/pkg1/new.py; do echo 'B = 1' >>$f; done && sleep 1 && git status -s"
)


def shell(script: str, root: Path) -> None:
    subprocess.run(script, shell=True, cwd=root, check=True, stdout=subprocess.DEVNULL)


def ratio(root: Path, args: list[str], rounds: int) -> tuple[float, float]:
    """The seconds of `git status`, and how many times longer the check takes."""
    commands = {"git": ["git", "status"], "check": [RULEKEEP, "check", *args]}
    seconds = medians({name: partial(process_seconds, argv, root) for name, argv in commands.items()}, rounds)
    return seconds["git"], seconds["check"] / seconds["git"]


def measure(count: int, rounds: int) -> list[str]:
    with scratch() as folder:
        root = make_repo(folder / "repo", count, {"rulekeep.yaml": POLICY, "README.md": "# App\n"})
        (folder / "t.yaml").write_text(CONTRACT)
        shell(f"'{RULEKEEP}' task start ../t.yaml 2>&1 && {COMMITTED} && {UNCOMMITTED}", root)
        git, in_task = ratio(root, [], rounds)
        shell(f"'{RULEKEEP}' task abandon", root)
        others = [ratio(root, args, rounds)[1] for args in ([], ["--base", "main"], ["--staged"])]
        return [f"{count:,}", f"{git * 1000:.0f} ms", *(f"{times:.2f}×" for times in (in_task, *others))]


if __name__ == "__main__":
    header = ["Files", "`git status`", "`check` in a task", "`check`", "`check --base`", "`check --staged`"]
    table(header, [measure(10_000, 15), measure(100_000, 5)])
