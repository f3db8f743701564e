"""The table in which every benchmark prints its figures beside their targets."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Figure(NamedTuple):
    measure: str
    measured: str
    target: str = ""
    met: bool | None = None


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def print_figures(title: str, figures: Iterable[Figure]) -> None:
    verdicts = {True: "met", False: "MISSED", None: ""}
    print(f"## {title}\n")
    print_table(
        ["Measure", "Measured", "Target", ""],
        [(f.measure, f.measured, f.target, verdicts[f.met]) for f in figures],
    )
