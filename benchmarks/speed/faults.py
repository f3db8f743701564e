"""Each of the harness's faults, several times over and with outages of some seconds."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.report import print_table
from harness.faults import EMBEDDED_FAULTS, SCALED_FAULTS, Bench, Fault, bench, undergo

_STORAGE_FAULTS = [*EMBEDDED_FAULTS, "kill the vision worker in mid-task"]


def main() -> None:
    set_ups = {
        "embedded": (EMBEDDED_FAULTS, False, False),
        "scaled": (SCALED_FAULTS, True, False),
        "s3": ({name: SCALED_FAULTS[name] for name in _STORAGE_FAULTS}, True, True),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=set_ups, help="one set-up; s3 needs SeaweedFS's `weed`")
    parser.add_argument("--rounds", type=int, default=3, help="of each fault")
    parser.add_argument("--outage", type=float, default=5, help="in seconds")
    options = parser.parse_args()
    rows = []
    for set_up in [options.only] if options.only else set_ups:
        faults, scaled, bucket = set_ups[set_up]
        with (
            TemporaryDirectory(prefix="ringhunt-") as folder,
            bench(Path(folder), scaled=scaled, bucket=bucket, players=6, quick=False) as on,
        ):
            on.outage_seconds = options.outage
            for name, fault in faults.items():
                print(f"{set_up}: {name}", file=sys.stderr)
                rows.append([set_up, name, *_measure(on, fault, options.rounds)])
    print("## Faults\n")
    header = ["Frames", "Uploads", "Failed requests", "Slowest frame", "Caught up in", "Checks"]
    print_table(["Set-up", "Fault", *header], rows)
    sys.exit(any(row[-1] != "passed" for row in rows))


def _measure(on: Bench, fault: Fault, rounds: int) -> list[object]:
    ledger = on.traffic.ledger
    frames, slides = len(ledger.frames), len(ledger.slides)
    outcomes = [undergo(on, fault) for _ in range(rounds)]
    problems = [problem for outcome in outcomes for problem in outcome.problems]
    return [
        len(ledger.frames) - frames,
        len(ledger.slides) - slides,
        sum(outcome.failed_requests for outcome in outcomes),
        f"{max(outcome.slowest_play for outcome in outcomes):.1f} s",
        f"{max(outcome.catch_up_seconds for outcome in outcomes):.1f} s",
        f"FAILED: {problems[0]}" if problems else "passed",
    ]


if __name__ == "__main__":
    main()
