"""What `Site.call` runs inside a site before and after a fault. A check returns what is wrong."""

import io
from collections import Counter, defaultdict
from pathlib import PurePosixPath
from typing import Any

from django.core.management import call_command
from django.db.models import Count

from gameserver.cells import library
from gameserver.cells.models import Pool, QueuedCell
from gameserver.diagnosis.models import Diagnosis
from gameserver.game.models import Frame, FrameScore, Part, Skill, Vote
from gameserver.jobs.database import migrate
from gameserver.jobs.models import Failure
from gameserver.jobs.owed import backlog
from gameserver.slides.models import Image, Slide, SlideCell, Upload
from harness.traffic import Ledger, drawn_crop
from vision.intake import extract

_CELL_TALLY = ["votes", "infected_votes", "healthy_votes", "flags"]
_CONTROL_TALLY = ["infected_controls", "infected_net", "healthy_controls", "healthy_net"]


def add_small_library() -> None:
    """Migrate, and add enough drawn controls to play, in a tenth of a first start's time."""
    migrate()
    labels = (False, True)
    found = {label: extract(drawn_crop(0, infected=label), "crop").cells[0] for label in labels}
    crops = [
        library.Crop("", f"{label} {n}", "", label, cell.tile, cell.stain)
        for label, cell in found.items()
        for n in range(100)
    ]
    library.assign_pools({cell.pk: Pool.CONTROL for cell in library.add_crops(crops, drawn=True)})


def work_left() -> list[str]:
    owed = [f"{task} owes {count}" for task, count in backlog().items() if count]
    return owed + [f"{each.task}: {each.error}" for each in Failure.objects.all()]


def wrong_votes(ledger: Ledger) -> list[str]:
    """Every acknowledged answer is stored once, and is in its cell's tally once."""
    stored = defaultdict(list)
    for frame, cell, answer in Vote.objects.values_list("frame", "cell", "answer"):
        stored[frame].append((cell, answer))
    frames = {str(frame.key): frame for frame in Frame.objects.all()}
    problems = [f"Frame {key} is gone." for key in ledger.frames.keys() - frames.keys()]
    for key in ledger.frames.keys() & frames.keys():
        answered = zip(frames[key].slots, ledger.frames[key], strict=True)
        sent = [(slot.cell, answer) for slot, answer in answered if slot.part <= Part.CONTROL]
        if sorted(sent) != sorted(stored[frames[key].pk]):
            problems.append(f"The votes of frame {key} are not those that were sent.")
    votes = Counter(Vote.objects.filter(is_control=False).values_list("cell", flat=True))
    tallies = Diagnosis.objects.values_list("cell", "votes")
    return problems + [
        f"Cell {cell} has {votes[cell]} votes and a tally of {tally}."
        for cell, tally in tallies
        if tally != votes[cell]
    ]


def wrong_files(ledger: Ledger) -> list[str]:
    """Every acknowledged image is there once, with its cells and its picture."""
    problems = []
    twice = Slide.objects.values("accession").annotate(count=Count("pk")).filter(count__gt=1)
    if twice.exists():
        problems.append("A slide was opened twice.")
    for slide, sent in ledger.slides.items():
        images = Image.objects.filter(slide=slide).annotate(found=Count("cells"))
        if sorted(PurePosixPath(image.name).name for image in images) != sorted(sent):
            problems.append(f"The images of slide {slide} are not those that were sent.")
        for image in images:
            cells = {"poison.png": 0, "field.png": 25}.get(image.name, 1)
            if image.found != cells or bool(image.problem) != (image.name == "poison.png"):
                problems.append(f"Image {image.pk} has {image.found} cells. {image.problem}")
            if cells > 1 and not image.picture.storage.exists(image.picture.name or "absent"):
                problems.append(f"Image {image.pk} has lost its picture.")
    if SlideCell.objects.filter(cell__diagnosis=None).exists():
        problems.append("A cell has no diagnosis.")
    if Upload.objects.exclude(file="").exists():
        problems.append("An original was not removed.")
    return problems


def changed_by_rebuild() -> list[str]:
    """The tallies are wiped first, so a `rebuild` that did nothing would not pass."""
    before = _tallies()
    Diagnosis.objects.update(**dict.fromkeys(_CELL_TALLY, 0))
    Skill.objects.update(controls_read=0)
    FrameScore.objects.update(**dict.fromkeys(_CONTROL_TALLY, 0))
    QueuedCell.objects.update(dealt=1)
    call_command("rebuild", stdout=io.StringIO())
    after = _tallies()
    return [
        f"`rebuild` changed the tallies of {name}."
        for name in before
        if before[name] != after[name]
    ]


def _tallies() -> dict[str, list[Any]]:
    tables: dict[str, Any] = {
        "cells": Diagnosis.objects.values_list("pk", *_CELL_TALLY),
        "players": Skill.objects.values_list("pk", "controls_read", "control_counts"),
        "frames": FrameScore.objects.values_list("pk", *_CONTROL_TALLY),
        "cells held in frames": QueuedCell.objects.exclude(dealt=0).values_list("pk", "dealt"),
    }
    return {name: list(rows.order_by("pk")) for name, rows in tables.items()}
