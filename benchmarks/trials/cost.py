"""Human looks per cell on slides of 2,000 at 1% parasitemia, with the hybrid and stopping on.

Run as `python -m benchmarks.trials.cost [--slides N] [--new-slides N] [--seed N]`. The machine's
scores are real. The players are simulated, with the check on their pace off.
"""

import argparse
from collections.abc import Iterator
from typing import Any

from benchmarks.report import Figure, print_figures
from harness.sites import call_on_new_site

_MOST_LOOKS = 0.5
_MOST_POINTS_LOST = {"accuracy": 0.1, "sensitivity": 2.0}


def _figures(result: dict[str, Any], *, has_targets: bool) -> Iterator[Figure]:
    looks = Figure("Looks per cell, controls included", f"{result['looks']:.2f}")
    met = result["looks"] <= _MOST_LOOKS
    yield looks._replace(target=f"≤ {_MOST_LOOKS}", met=met) if has_targets else looks
    yield Figure("Of which on the slide's own cells", f"{result['ours']['votes_per_cell']:.2f}")
    yield Figure(
        "With the cells that fill up part-empty frames", f"{result['looks_with_fillers']:.2f}"
    )
    for measure, most in _MOST_POINTS_LOST.items():
        ours, in_full = (100 * result[side][measure] for side in ("ours", "in_full"))
        figure = Figure(
            f"{measure.capitalize()}; with 20 votes on every cell", f"{ours:.2f}%; {in_full:.2f}%"
        )
        met = in_full - ours <= most
        yield figure._replace(target=f"within {most:g}", met=met) if has_targets else figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slides", type=int, default=25, help="at the established clinic")
    parser.add_argument("--new-slides", type=int, default=4, help="at the new clinic")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    arguments = (options.new_slides, options.slides, options.seed)
    for clinic, result in call_on_new_site(
        "benchmarks.trials.cost_trials.cost", *arguments
    ).items():
        title = f"Cost: {clinic} clinic, {result['slides']} slides, simulated players"
        print_figures(title, _figures(result, has_targets=clinic == "established"))


if __name__ == "__main__":
    main()
