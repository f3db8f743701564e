import json
from argparse import ArgumentParser
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from gameserver.refusal import Refused
from gameserver.simulation.accuracy import Scores
from gameserver.simulation.project_trial import simulate_project
from gameserver.simulation.scratch import run_on_scratch_site
from gameserver.simulation.trial import simulate

_MAX_PLAYERS = 1000
_NOTICE = (
    "The players are simulated, and the check on their pace is off. "
    "These figures test the plumbing and are no evidence about people."
)


class Command(BaseCommand):
    help = "Run the whole job with simulated players, in a data folder of its own, and score it."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--library", type=Path, required=True, metavar="PATH", help="labelled library crops")
        add("--cells", type=Path, required=True, metavar="PATH", help="labelled crops to diagnose")
        add("--players", type=int, default=20, metavar="N", help="how many play (default 20)")
        add("--seed", type=int, default=0, metavar="N", help="one seed gives one result")
        add("--keep", type=Path, metavar="DIR", help="leave the site here, for `up` to open")
        either = parser.add_mutually_exclusive_group().add_argument
        either("--machine", action="store_true", help="train the machine and let it take part")
        either(
            "--project", action="store_true", help="run a project: both paths hold class folders"
        )
        add("--json", action="store_true", help="print JSON instead of a table")

    def handle(self, *args: Any, **options: Any) -> None:
        library, cells, keep = options["library"], options["cells"], options["keep"]
        for path in (library, cells):
            if not path.exists():
                raise CommandError(f"{path} does not exist.")
        if not 1 <= options["players"] <= _MAX_PLAYERS:
            raise CommandError(f"--players must be from 1 to {_MAX_PLAYERS}.")
        if options["seed"] < 0:
            raise CommandError("--seed must not be negative.")
        if keep and keep.exists() and (keep.is_file() or any(keep.iterdir())):
            raise CommandError(f"{keep} is not empty. A simulation needs a folder of its own.")

        arguments = (library, cells, options["players"], options["seed"])
        run = (
            simulate_project
            if options["project"]
            else partial(simulate, machine=options["machine"])
        )
        with TemporaryDirectory(prefix="ringhunt-") as scratch:
            try:
                scores = run_on_scratch_site(keep or Path(scratch), run, *arguments)
            except Refused as refusal:
                raise CommandError(refusal) from refusal
        self.stderr.write(_NOTICE, style_func=str)
        if keep:
            self.stderr.write(f"To look at it, run `up` with RINGHUNT_DATA={keep}", style_func=str)
        self.stdout.write(json.dumps(asdict(scores)) if options["json"] else _table(scores))


def _table(scores: Scores) -> str:
    shares = {
        "Accuracy": scores.accuracy,
        "Sensitivity": scores.sensitivity,
        "Specificity": scores.specificity,
        "PPV": scores.ppv,
        "NPV": scores.npv,
    }
    rows = {
        "Players": "simulated",
        "Cells": f"{scores.cells:,}",
        **{name: "n/a" if share is None else f"{share:.2%}" for name, share in shares.items()},
        "Votes per cell": f"{scores.votes_per_cell:.2f}",
    }
    return "\n".join(f"{name:<16}{value:>10}" for name, value in rows.items())
