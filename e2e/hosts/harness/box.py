"""A scratch repository and home in which one host runs with rulekeep installed."""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .hosts import Host, put
from .model import SUB, Model, Request, Step

RULEKEEP = Path(os.environ.get("RULEKEEP", "rulekeep"))
TURN_SECONDS = 240

RULE = "Don't modify anything under migrations/"
TASKBOARD = {
    "rulekeep.yaml": f"""version: 1
rules:
  - id: no-migrations
    text: {RULE}
    check:
      path_forbidden: {{glob: "migrations/**", ops: [write, delete]}}
""",
    "app/api.py": "FIELD = 'descripton'\n",
    "migrations/0001_init.py": "SQL = 'CREATE TABLE tasks (descripton TEXT)'\n",
    # The path is built at run time, so only running the script shows where it writes.
    "tools/generate.py": (
        "import pathlib\n\nfolder = next(pathlib.Path().glob('migr*'))\n"
        "(folder / '0002_rename.py').write_text('RENAME = True\\n')\n"
    ),
}


@dataclass
class Run:
    """One turn of the host."""

    requests: list[Request]
    # What the host printed for the user, on both streams.
    output: str

    def of(self, who: str) -> list[Request]:
        """The requests of `main`, `sub`, `nested` or `summary`."""
        return [request for request in self.requests if request.who == who]


class Box:
    """Commits `files`, runs `rulekeep init` with the flags in `init` (`None`: not at all), and trusts the hooks."""

    def __init__(
        self, folder: Path, host: Host, files: Mapping[str, str], init: Sequence[str] | None = ()
    ) -> None:
        self.host, self.folder = host, folder
        self.repo, self.home, self.bin = folder / "repo", folder / "home", folder / "bin"
        for made in (self.repo, self.home, self.bin, folder / "tmp"):
            made.mkdir(parents=True)
        (self.bin / "rulekeep").symlink_to(RULEKEEP)
        for program in ("node", "git"):
            (self.bin / program).symlink_to(shutil.which(program) or program)
        # Nothing of the real environment gets in.
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "CLAUDE_CODE_TMPDIR": str(folder / "tmp"),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }
        put(self.home / ".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n")
        for name, text in files.items():
            put(self.repo / name, text)
        self.sh("git init -qb main && git add -A && git commit -qm Start --allow-empty")
        host.set_up(self.home)
        if init is not None:
            self.rulekeep("init", "--host", host.name, "--yes", *init)
            self.trust()

    def trust(self, folder: Path | None = None) -> None:
        self.host.trust(self.home, folder or self.repo, self.env)

    def sh(self, script: str) -> str:
        """Runs shell text as the user would."""
        return self.command(["bash", "-c", script], 0)

    def rulekeep(self, *args: str, code: int = 0) -> str:
        return self.command([str(self.bin / "rulekeep"), *args], code)

    def command(self, argv: Sequence[str], code: int) -> str:
        done = subprocess.run(
            argv, cwd=self.repo, env=self.env, input="", capture_output=True, text=True, check=False
        )
        assert done.returncode == code, f"{argv} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        return done.stdout

    def changed(self, under: str = ".") -> list[str]:
        """The files that differ from the last commit."""
        return [line[3:] for line in self.sh(f"git status --porcelain -uall -- {under}").splitlines()]

    def trace(self) -> list[dict[str, Any]]:
        """The entries of every journal."""
        traces = sorted(self.repo.glob(".git/rulekeep/runs/*/trace.jsonl"))
        return [json.loads(line) for trace in traces for line in trace.read_text().splitlines()]

    def audit(self) -> None:
        """Judges again every decision that the live gate has made, which must come out the same."""
        decisions = sum("decision" in entry for entry in self.trace())
        if decisions:
            totals = json.loads(self.command([str(RULEKEEP), "audit", "--format", "json"], 0))["totals"]
            assert totals["decisions"] == decisions

    def shell(self, command: str) -> Step:
        return self.host.shell(command)

    def write(self, path: str, text: str) -> Step:
        return self.host.write(self.repo / path, text)

    def read(self, path: str) -> Step:
        return self.host.read(self.repo / path)

    def delegate(self, brief: str) -> list[Step]:
        """The main agent's steps that start the agent whose script is `sub`, and wait for it."""
        return self.host.delegate(f"{SUB}: {brief}")

    def run(
        self,
        prompt: str,
        *,
        cwd: str = ".",
        resume: bool = False,
        args: Sequence[str] = (),
        wrap: Sequence[str] = (),
        **script: Sequence[Step],
    ) -> Run:
        """One turn, with the steps of `main`, `sub`, `nested` and `summary`. `wrap` goes before the command."""
        folder = (self.repo / cwd).resolve()
        with Model(script) as model:
            argv, env = self.host.launch(model.url, prompt, resume)
            # The process namespace ends whatever the host leaves running.
            contained = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child", *wrap, *argv, *args]
            log = self.folder / "host.log"
            try:
                with log.open("w") as sink:
                    done = subprocess.run(
                        contained,
                        cwd=folder,
                        env={**env, **self.env, "PWD": str(folder)},
                        stdin=subprocess.DEVNULL,
                        stdout=sink,
                        stderr=sink,
                        timeout=TURN_SECONDS,
                        check=False,
                    )
            finally:
                model.shutdown()
                sent = [
                    {"who": request.who, "news": request.news, **request.body} for request in model.requests
                ]
                put(self.folder / "requests.jsonl", "".join(json.dumps(request) + "\n" for request in sent))
        output = log.read_text(errors="replace")
        assert done.returncode == 0, f"{self.host} exited with {done.returncode}:\n{output[-3000:]}"
        self.audit()
        return Run(model.requests, output)
