"""What the benchmarks share: the program, scratch repositories, timing and tables."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RULEKEEP = str(Path(os.environ.get("RULEKEEP", ROOT / "target/release/rulekeep")).resolve())


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder, with HOME moved into it for as long as it lives."""
    saved = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="rulekeep-bench-") as name:
        home = Path(name) / "home"
        home.mkdir()
        (home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n[gc]\nauto = 0\n")
        os.environ.update(HOME=str(home), DO_NOT_TRACK="1")
        try:
            yield Path(name)
        finally:
            os.environ.clear()
            os.environ.update(saved)


def make_repo(root: Path, count: int, files: Mapping[str, str]) -> Path:
    """A committed repository with `files`, and `count` small ones in folders of 100 under src/."""
    filler = {f"src/pkg{n // 100}/mod{n % 100}.py": f"VALUE = {n % 100}\n" for n in range(count)}
    for name, text in {**filler, **files}.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    # Files as young as git's index are "racily clean", and git would read each of them every time.
    script = "git init -qb main && git add -A && git commit -qm Start && sleep 1 && git status -s"
    subprocess.run(script, shell=True, cwd=root, check=True, stdout=subprocess.DEVNULL)
    return root


def process_seconds(argv: Sequence[str], cwd: Path, stdin: bytes = b"", codes: Sequence[int] = (0,)) -> float:
    """The wall time of one process, from spawn to exit."""
    os.chdir(cwd)
    with (
        tempfile.TemporaryFile() as source,
        open(os.devnull, "wb") as sink,
        tempfile.TemporaryFile() as errors,
    ):
        source.write(stdin)
        source.seek(0)
        streams = [(os.POSIX_SPAWN_DUP2, file.fileno(), to) for to, file in enumerate((source, sink, errors))]
        environment = {name: os.environ[name] for name in ("HOME", "PATH", "DO_NOT_TRACK")}
        start = time.perf_counter()
        _, status = os.waitpid(os.posix_spawnp(argv[0], list(argv), environment, file_actions=streams), 0)
        elapsed = time.perf_counter() - start
        os.chdir(ROOT)
        if (code := os.waitstatus_to_exitcode(status)) not in codes:
            errors.seek(0)
            raise RuntimeError(f"{argv} exited with {code}: {errors.read().decode(errors='replace')}")
    return elapsed


def medians(cases: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Median seconds of each case. They take turns, so that noise falls on all alike; one round warms up."""
    samples = [{name: case() for name, case in cases.items()} for _ in range(rounds + 1)][1:]
    return {name: statistics.median(sample[name] for sample in samples) for name in cases}


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a Markdown table."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")
    print()
