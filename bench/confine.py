"""What `rulekeep run` costs beside bubblewrap, as a user who is not root."""

import io
import itertools
import os
import shutil
import tarfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import common
from common import RULEKEEP, make_repo, medians, process_seconds, scratch, table

NOBODY = 65534
RULE = "rules:\n  - {id: schema, text: Leave migrations alone, check: {path_forbidden: migrations/**}}\n"
FULL = (
    RULE + "  - {id: secrets, text: No secrets, check: {path_forbidden: {glob: .env, ops: [read]}}}\n"
    "contract: {network_egress: []}\n"
)
UNITS = 8
SOURCE = "#include <stdio.h>\n#include <stdlib.h>\n" + "".join(
    f"static int f{n}(int x) {{ for (int i = 0; i < x; i++) x += rand() % {n + 2}; return x; }}\n"
    f'int NAME{n}(int x) {{ return printf("%d", f{n}(x)); }}\n'
    for n in range(30)
)
FILES = {
    "migrations/0001.sql": "",
    ".gitignore": ".env\n",
    ".env": "KEY=1\n",
    "main.c": "int main(void) { return 0; }\n",
    **{f"unit{n}.c": SOURCE.replace("NAME", f"unit{n}_") for n in range(UNITS)},
}


def make_archive(path: Path) -> None:
    with tarfile.open(path, "w") as archive:
        for number in range(10_000):
            entry = tarfile.TarInfo(f"pkg{number // 100}/file{number % 100}.txt")
            entry.size = 1000
            archive.addfile(entry, io.BytesIO(b"x" * entry.size))


def measure(folder: Path, program: str) -> None:
    plain = make_repo(folder / "plain", 100, {**FILES, "rulekeep.yaml": RULE})
    full = make_repo(folder / "full", 100, {**FILES, "rulekeep.yaml": FULL})
    make_archive(folder / "files.tar")
    bubblewrap = [
        "bwrap",
        "--ro-bind",
        "/",
        "/",
        "--dev",
        "/dev",
        "--tmpfs",
        "/var/tmp",
        "--setenv",
        "TMPDIR",
        "/var/tmp",
    ]
    ways = {
        "Unconfined": ([], plain),
        "bubblewrap": ([*bubblewrap, "--bind", str(plain), str(plain)], plain),
        "`run`, one write rule": (
            [program, "run", "--quiet", "--no-namespaces", "--require", "files", "--"],
            plain,
        ),
        "`run`, with namespaces, a read rule and egress": ([program, "run", "--quiet", "--"], full),
    }
    fresh = itertools.count()

    def unpack(wrap: Sequence[str], repo: Path) -> float:
        target = repo / f"unpacked{next(fresh)}"
        target.mkdir()
        return process_seconds([*wrap, "tar", "-xf", str(folder / "files.tar"), "-C", str(target)], repo)

    def timed(command: Sequence[str], rounds: int) -> dict[str, float]:
        return medians(
            {name: partial(process_seconds, [*wrap, *command], repo) for name, (wrap, repo) in ways.items()},
            rounds,
        )

    start = timed(["true"], 100)
    compile_ = timed(["cc", "-O2", "-o", "program", *(name for name in FILES if name.endswith(".c"))], 5)
    untar = medians({name: partial(unpack, *way) for name, way in ways.items()}, 5)
    rows = [
        [
            name,
            f"{start[name] * 1000:.1f} ms, {start[name] / start['bubblewrap']:.2f}× bubblewrap",
            f"{compile_[name]:.2f} s, {compile_[name] / compile_['Unconfined']:.2f}×",
            f"{untar[name]:.2f} s, {untar[name] / untar['Unconfined']:.2f}×",
        ]
        for name in ways
    ]
    table(["Confinement", "Start and exit", f"Compile {UNITS + 1} C files", "Unpack 10,000 files"], rows)


def main() -> None:
    if not all(map(shutil.which, ["bwrap", "cc"])):
        print("The confinement benchmark needs bubblewrap and a C compiler.\n")
        return
    with scratch() as folder:
        program = shutil.copy(RULEKEEP, folder / "rulekeep")
        if os.getuid() == 0:
            for path in [folder, *folder.rglob("*")]:
                os.chown(path, NOBODY, NOBODY)
            os.setgroups([])
            os.setgid(NOBODY)
            os.setuid(NOBODY)
            # The checkout may be closed to that user.
            common.ROOT = folder
            os.environ["PATH"] = "/usr/local/bin:/usr/bin:/bin"
        measure(folder, str(program))


if __name__ == "__main__":
    main()
