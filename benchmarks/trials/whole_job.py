"""`manage.py simulate` on the shared cells, timed.

Run as `python -m benchmarks.trials.whole_job [--seed N]`. The players are simulated.
"""

import argparse
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.report import Figure, print_figures
from harness.data import LIBRARY, UNSEEN
from harness.sites import Site


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", default="0")
    arguments = ["--library", str(LIBRARY), "--cells", str(UNSEEN), "--json"]
    with TemporaryDirectory() as folder, Site(Path(folder)) as site:
        start = time.perf_counter()
        scores = json.loads(site.manage("simulate", *arguments, "--seed", parser.parse_args().seed))
        seconds = time.perf_counter() - start
    accuracy, votes = scores["accuracy"], scores["votes_per_cell"]
    print_figures(
        f"The whole job: {scores['cells']:,} cells, 20 simulated players",
        [
            Figure("Accuracy", f"{accuracy:.2%}", "≥ 97.5%", accuracy >= 0.975),
            Figure("Sensitivity", f"{scores['sensitivity']:.2%}"),
            Figure("Specificity", f"{scores['specificity']:.2%}"),
            Figure("Votes a cell", f"{votes:.2f}", "≤ 8", votes <= 8),
            Figure("Time", f"{seconds:.0f} s", "about a minute"),
        ],
    )


if __name__ == "__main__":
    main()
