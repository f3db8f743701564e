import re
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from gameserver.jobs.database import prepare_database
from gameserver.machine.library import load_library
from gameserver.machine.marked_fields import load_marked_fields
from gameserver.machine.staged_fields import load_staged_fields
from gameserver.questions.models import THICK, THIN
from gameserver.refusal import Refused


class Command(BaseCommand):
    help = "Load labelled crops or marked fields into the library, as teaching cells and controls."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths",
            nargs="+",
            metavar="PATH",
            help="a zip or folder with Parasitized and Uninfected (or infected and healthy) "
            "folders inside; or nlm, to download the National Library of Medicine's full set",
        )
        parser.add_argument(
            "--exclude", type=Path, metavar="FILE", help="file names to leave out, one on each line"
        )
        parser.add_argument(
            "--film",
            choices=[THIN, THICK],
            default=THIN,
            help="thick for a zip or folder of a thick film's fields, with --marks",
        )
        parser.add_argument(
            "--marks",
            type=Path,
            metavar="MARKS.csv",
            help="file,x,y,label and perhaps width,height; "
            "on a thin film's fields a label is ring, trophozoite, schizont or gametocyte, "
            "and on a thick film's white cell, parasite or a species",
        )

    def handle(
        self,
        *,
        paths: list[str],
        exclude: Path | None,
        film: str,
        marks: Path | None,
        **options: Any,
    ) -> None:
        if film == THICK and not marks:
            raise CommandError("--film thick and --marks MARKS.csv go together.")
        names = _read_names(Path(exclude)) if exclude else []
        prepare_database()
        try:
            progress = options["verbosity"] > 0
            if marks:
                load = load_marked_fields if film == THICK else load_staged_fields
                summary = load(paths, Path(marks), names, progress=progress)
            else:
                summary = load_library(paths, names, progress=progress)
        except Refused as refusal:
            raise CommandError(refusal) from refusal
        for notice in summary.notices:
            self.stderr.write(notice)
        self.stdout.write(str(summary))


def _read_names(path: Path) -> list[str]:
    """Each line, and each column of it: a header or a note matches no crop, so it does no harm."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise CommandError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    entries = [entry for line in lines for entry in (line, *re.split(r"[,;|\t]", line))]
    return [name for entry in entries if (name := entry.strip().strip("\"'"))]
