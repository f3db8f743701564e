"""The five experiments of Mavandadi et al. 2012, through the product, beside the paper's figures.

Run as `python -m benchmarks.trials.paper [--only NAME] [--seed N]`.
"""

import argparse
from collections.abc import Iterator, Mapping
from typing import Any

from benchmarks.report import print_table
from harness.sites import call_on_new_site

_NOTICE = (
    "The cells are NLM's, not the paper's. The machine's figures are real. The crowd is\n"
    "simulated, with the check on its pace off, and is no evidence about people.\n"
)
_SHARES = ("accuracy", "sensitivity", "specificity", "ppv", "npv", "undisputed")
_HEADER = (
    "Experiment",
    "Whose",
    "Cells (infected)",
    *("Accuracy", "Sensitivity", "Specificity", "PPV", "NPV", "Accuracy, undisputed labels"),
)
# Its name, its cells and how many were infected, then the first five of the shares in percent.
_PUBLISHED = {
    1: ("Crowd of 19", 5055, 471, 99.0, 95.1, 99.4, 94.3, 99.5),
    2: ("Machine", 5055, 471, 96.3, 69.6, 99.0, 87.7, 96.9),
    3: ("Crowd of 27 on the least sure", 459, 274, 95.4, 97.8, 91.9, 94.7, 96.6),
    4: ("Hybrid of 2 and 3", 5055, 471, 98.5, 89.4, 99.4, 94.2, 98.9),
    5: ("Crowd of 20", 7045, 1549, 98.8, 97.8, 99.1, 96.7, 99.4),
}
_PARTS = ("first", "hybrid", "fifth")

Ours = tuple[int, str, Mapping[str, Any]]


def _run(part: str, seed: int) -> Iterator[Ours]:
    if part == "hybrid":
        for classifier in ("paper", "default"):
            arguments = (classifier, 27, *_mix(2), seed)
            results = call_on_new_site("benchmarks.trials.paper_trials.hybrid", *arguments)
            for number, result in enumerate(results, start=2):
                yield number, f"Ringhunt, `{classifier}` classifier", result
    else:
        number, players = (1, 19) if part == "first" else (5, 20)
        result = call_on_new_site(
            "benchmarks.trials.paper_trials.crowd", players, *_mix(number), seed
        )
        yield number, "Ringhunt", result


def _mix(number: int) -> tuple[int, int]:
    _, cells, infected, *_ = _PUBLISHED[number]
    return infected, cells - infected


def _rows(ours: list[Ours]) -> Iterator[list[object]]:
    for number in sorted({number for number, _, _ in ours}):
        name, cells, infected, *shares = _PUBLISHED[number]
        yield [f"{number}. {name}", "The paper", f"{cells:,} ({infected:,})", *shares, ""]
        for _, whose, result in (each for each in ours if each[0] == number):
            percents = ("n/a" if result[s] is None else f"{100 * result[s]:.1f}" for s in _SHARES)
            yield ["", whose, f"{result['cells']:,} ({result['infected']:,})", *percents]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=_PARTS)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    parts = [options.only] if options.only else _PARTS
    ours = [each for part in parts for each in _run(part, options.seed)]
    print(f"## The paper's five experiments\n\n{_NOTICE}")
    print_table(_HEADER, _rows(ours))


if __name__ == "__main__":
    main()
