from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from gameserver.jobs.sweeping import sweep_for_ever


class Command(BaseCommand):
    help = "The scheduler: every second, wake the workers for whatever the database says is owed."
    requires_system_checks = []  # They would load every view.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--heartbeat", type=Path, metavar="FILE", help="touch this after every sweep"
        )

    def handle(self, *args: Any, heartbeat: Path | None, **options: Any) -> None:
        sweep_for_ever(heartbeat)
