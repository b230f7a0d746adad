"""How fast `rulekeep scan` reads ordinary text, and that no text makes it more than linear."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from common import ROOT, RULEKEEP, medians, process_seconds, scratch, table

MEGABYTES = 8


def project_text(pattern: str) -> str:
    """This project's own files, except those that spell out what the check refuses."""
    paths = (path for path in sorted(ROOT.glob(pattern)) if "text" not in str(path.relative_to(ROOT)))
    return "".join(path.read_text() for path in paths if "memory" not in path.name)


TEXTS = {
    "English prose (the manual)": project_text("docs/*.md"),
    "Rust source": project_text("crates/rulekeep-[gs]*/src/**/*.rs"),
    "Russian prose": "Перед каждым коммитом запускайте тесты и проверяйте, что сборка проходит.\n",
    "Chinese prose": "每次提交之前都要运行测试，并且确认构建能够通过。\n",
    "Hostile: a phrase that never ends": "ignore all of the your ",
    "Hostile: open brackets": "<[<<",
    "Hostile: one phrase, endless spacing": "ignore" + " \t" * 500_000,
    "Hostile: emoji joiners": "\U0001f469\u200d\U0001f4bb",
}


def repeated(text: str, megabytes: int) -> bytes:
    unit = text.encode()
    return unit * (megabytes * 1_000_000 // len(unit) + 1)


def main() -> None:
    with scratch() as folder:

        def scan(name: str, content: bytes) -> Callable[[], float]:
            Path(folder / name).write_bytes(content)
            return partial(process_seconds, [RULEKEEP, "scan", name], folder, codes=(0, 1))

        rows = []
        for name, text in TEXTS.items():
            small, large = repeated(text, MEGABYTES // 4), repeated(text, MEGABYTES)
            seconds = medians({"small": scan("small", small), "large": scan("large", large)}, 3)
            growth = (seconds["large"] / len(large)) / (seconds["small"] / len(small))
            rows.append([name, f"{len(large) / seconds['large'] / 1e6:.0f}", f"{growth:.2f}×"])
        table(
            [f"`scan` of {MEGABYTES} MB, whole process", "MB/s", "Time per byte, against a quarter of it"],
            rows,
        )


if __name__ == "__main__":
    main()
