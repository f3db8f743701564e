"""Hard cells, the advanced exam and ratings, on the shared library with simulated players.

Run as `python -m benchmarks.learning.teaching [--seed N]`.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.report import Figure, print_figures
from gameserver.simulation.scratch import run_on_scratch_site


def _run(seed: int) -> tuple[list[Figure], list[Figure]]:
    from benchmarks.learning import trials  # It needs Django, which only the scratch site sets up.

    return trials.run(seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    with TemporaryDirectory() as folder:
        hard, ratings = run_on_scratch_site(Path(folder), _run, parser.parse_args().seed)
    print_figures("Hard cells, and a script that injects any dark spot", hard)
    print_figures(
        "Rank correlation of 50 players' ratings with their skill, after 192 cells", ratings
    )


if __name__ == "__main__":
    main()
