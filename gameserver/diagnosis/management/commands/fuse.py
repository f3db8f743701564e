from argparse import ArgumentParser
from typing import Any, TextIO, cast

from django.core.management.base import BaseCommand, CommandError

from fusion import tables
from fusion.rules import DEFAULT_RULE, ENOUGH_CONTROLS, RULES, fuse


class Command(BaseCommand):
    help = "Fuse a table of binary votes, and print task,label,p_positive,votes as CSV."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("votes", metavar="VOTES.csv", help="columns task, worker, label")
        parser.add_argument("--gold", metavar="GOLD.csv", help="known labels: columns task, label")
        parser.add_argument(
            "--rule",
            type=str.lower,
            choices=RULES,
            default=DEFAULT_RULE,
            help="default: %(default)s",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        known = options["gold"]
        try:
            votes = tables.read_votes(options["votes"], notify=self._notice)
            gold = tables.read_gold(known, notify=self._notice) if known else {}
        except tables.TableError as error:
            raise CommandError(error) from error
        fused = fuse(votes, gold, options["rule"])
        tables.write_fused(fused, cast(TextIO, self.stdout))

        if unused := len(gold) - sum(task in gold for task in fused.tasks):
            self._notice(
                f"{unused:,} of the {len(gold):,} gold tasks have no votes and are left out."
            )
        if options["rule"] != "calibrated":
            self._notice("The probabilities are uncalibrated: only --rule calibrated checks them.")
        elif not fused.calibrated:
            self._notice(
                "The probabilities are uncalibrated: "
                f"give --gold at least {ENOUGH_CONTROLS} tasks of each class."
            )

    def _notice(self, text: str) -> None:
        self.stderr.write(text, self.style.WARNING)
