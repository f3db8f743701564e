"""From a frame's taps to its answers, and to what the player is told."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from gameserver.cells.models import Field
from gameserver.game import grading
from gameserver.game.grading import WrongLength, mark, marks_of
from gameserver.game.hunt import taps
from gameserver.game.hunt.taps import Marks, Tap
from gameserver.game.models import Answer, Frame, Mode, Part, Patch
from gameserver.game.teaching import Mistake
from vision.patches import SIDE, compose_patches

_COLUMNS = 4


def measure(frame: Frame) -> tuple[int, int, int]:
    count = frame.patches.count()
    return count, min(_COLUMNS, count), SIDE


def draw(frame: Frame) -> bytes:
    """A patch whose slide was deleted since the deal is left black."""
    patches = list(frame.patches.all())
    fields = Field.objects.filter(pk__in=[patch.field_id for patch in patches])
    jpegs = {pk: bytes(jpeg) for pk, jpeg in fields.values_list("pk", "jpeg")}
    shown = [(jpegs.get(patch.field_id), patch.window) for patch in patches]
    return compose_patches(shown, min(_COLUMNS, len(shown)))


def take_taps(frame: Frame, given: Sequence[Any]) -> list[Answer]:
    """Store each patch's taps, and return an answer for each of the frame's cells."""
    patches = list(frame.patches.all())
    if len(given) != len(patches) or any(isinstance(each, str) for each in given):
        message = _("This frame needs a list of taps for each of its %(count)d patches.")
        raise WrongLength(message % {"count": len(patches)}, "taps")
    fields = Field.objects.filter(pk__in=[patch.field_id for patch in patches])
    kept = set(fields.values_list("pk", flat=True))
    said: dict[int, Answer] = {}
    for patch, its_taps in zip(patches, given, strict=True):
        patch.tap_values = its_taps
        if patch.field_id in kept:
            accused = taps.accused(patch.taps, patch.targets)
            for cell, *_place in patch.targets:
                said[cell] = Answer.INFECTED if cell in accused else Answer.HEALTHY

    slots = frame.slots
    known = [
        (slot.label, mark(said.get(slot.cell, ""), slot.label))
        for slot in slots
        if slot.label is not None
    ]
    # A player's weight takes a few frames to fall. Slides are spared blind answers from the first.
    is_blind = not any(given) or taps.is_spray(known)
    has_found = (True, 1) in known and not is_blind
    for patch in patches:
        patch.has_finds = patch.part == Part.SLIDE and has_found and bool(finds_on(patch))
    Patch.objects.bulk_update(patches, ["tap_values", "has_finds"])
    return [
        Answer.UNSURE
        if is_blind and slot.part == Part.SLIDE
        else said.get(slot.cell, Answer.UNSURE)
        for slot in slots
    ]


def finds_on(patch: Patch) -> list[Tap]:
    """The taps that may be on parasites that no candidate covers, in the field's pixels."""
    strays = [patch.window.to_field(*tap) for tap in taps.strays(patch.taps, patch.targets)]
    if len(strays) > taps.MOST_FINDS:
        return []
    return [place for place in strays if patch.window.shows_whole(*place)]


def scored(frame: Frame) -> Marks:
    return taps.balanced(_on_controls(frame))


def grade(frame: Frame) -> dict[str, Any]:
    """Totals, and the teaching patches' parasites. Nothing shows where candidates lie."""
    in_play = frame.mode == Mode.PLAY
    marks = _on_controls(frame) if in_play else marks_of(frame, Part.TEACHING)
    totals = grading.totals(taps.balanced(marks), in_play=in_play)
    return totals | {
        "truth": [],
        "hunt": {
            "parasites": sum(label for label, _mark in marks),
            "found": marks.count((True, 1)),
            "false_alarms": taps.false_alarms(marks) if in_play else marks.count((False, -1)),
            "mistakes": [
                Mistake(str(frame.key), place, slot.label or 0).tile
                for place, (slot, answer) in enumerate(
                    zip(frame.slots, frame.answers or (), strict=True)
                )
                if slot.part == Part.TEACHING and mark(answer, slot.label) == -1
            ],
            "revealed": [
                _reveal(patch) if patch.part == Part.TEACHING else None
                for patch in frame.patches.all()
            ],
        },
    }


def _on_controls(frame: Frame) -> Marks:
    """A control patch's candidates that get no vote are fillers, and still count for points."""
    return marks_of(frame, Part.CONTROL) + marks_of(frame, Part.FILLER)


def _reveal(patch: Patch) -> list[dict[str, Any]]:
    targets = patch.targets
    meant, strays = taps.aim(patch.taps, targets), taps.strays(patch.taps, targets)
    verdicts = [
        ("found" if target in meant else "missed" if target.cell else "hard", (target.x, target.y))
        for target in targets
        if target.label
    ]
    for tap, target in zip(patch.taps, meant, strict=True):
        if tap in strays or (target and target.cell and not target.label):
            verdicts.append(("false_alarm", tap))
        elif target and not target.label:
            verdicts.append(("unclear", tap))
    return [{"verdict": verdict, "x": x, "y": y} for verdict, (x, y) in verdicts]
