import csv
from argparse import ArgumentParser
from pathlib import Path
from typing import Any, TextIO, cast

from django.core.management.base import BaseCommand, CommandError

from fusion import tables
from fusion.rules import DEFAULT_RULE, ENOUGH_CONTROLS, RULES, fuse
from fusion.skills import Skills, skills, skills_from
from fusion.votes import Classes


class Command(BaseCommand):
    help = "Fuse a table of votes, and print each task's label and probabilities as CSV."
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
        parser.add_argument(
            "--classes",
            metavar="auto|A,B,C",
            help="read labels as text, of 2 to 12 classes; without this they are 0 and 1",
        )
        parser.add_argument(
            "--skills", metavar="FILE", help="write each voter's rates and 95%% intervals there"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        files, rule, target = (
            (options["votes"], options["gold"]),
            options["rule"],
            options["skills"],
        )
        if target and Path(target).exists() and any(_is_same(target, file) for file in files):
            raise CommandError(f"--skills would overwrite {target}, which is being read")
        try:
            classes = _classes(options["classes"])
            votes, gold = tables.read_votes_and_gold(*files, classes, notify=self._notice)
        except ValueError as error:
            raise CommandError(error) from error
        fused = fuse(votes, gold, rule, notify=self._notice)
        if target and rule == DEFAULT_RULE:
            _save(skills_from(votes, fused), target)
        elif target:
            _save(skills(votes, gold, notify=lambda _told_already: None), target)
        tables.write_fused(fused, cast(TextIO, self.stdout))

        if rule != "calibrated":
            self._notice("The probabilities are uncalibrated: only --rule calibrated checks them.")
        elif not fused.calibrated:
            self._notice(
                "The probabilities are uncalibrated: "
                f"give --gold at least {ENOUGH_CONTROLS} tasks of each class."
            )

    def _notice(self, text: str) -> None:
        self.stderr.write(text, self.style.WARNING)


def _classes(text: str | None) -> Classes:
    """A name that holds a comma goes in quotation marks, as in a CSV file."""
    if text is None:
        return None
    if text.strip().lower() == "auto":
        return "auto"
    return next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))


def _is_same(target: str, file: str | None) -> bool:
    return bool(file and Path(file).exists() and Path(file).samefile(target))


def _save(found: Skills, target: str) -> None:
    try:
        with Path(target).open("w", encoding="utf-8", newline="") as file:
            tables.write_skills(found, file)
    except OSError as error:
        raise CommandError(f"{target}: {error.strerror}") from error
