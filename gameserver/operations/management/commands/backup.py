from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError

from gameserver.operations import backups
from gameserver.refusal import Refused


class Command(BaseCommand):
    help = "Copy the whole site into a new folder. The site may be running."
    copy = staticmethod(backups.back_up)

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR")

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        try:
            copied = self.copy(folder)
        except (Refused, OSError, DatabaseError) as error:
            raise CommandError(error) from error
        self.stdout.write(f"Copied {copied.rows:,} rows and {copied.files:,} files.")
        if copied.missing:
            raise CommandError("These files were not found:\n" + "\n".join(copied.missing))
