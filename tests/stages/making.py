"""Slides with confirmed parasites, and what people say of their stages."""

from functools import cache

from django.utils import timezone

from gameserver.cells import library
from gameserver.game.answering import answer_frame
from gameserver.game.dealing import deal
from gameserver.game.models import LABELS, Mode, Part, Skill
from gameserver.game.players import player_of
from gameserver.questions.models import STAGE
from gameserver.refusal import Refused
from gameserver.simulation import drawings
from gameserver.stages.models import Parasite
from tests.factories import configure, make_user, work
from tests.reports.lab import api, cells_of

_drawn = cache(drawings.stages)
_ANSWERS = {label: answer for answer, label in LABELS.items()}


def confirmed(lab, infected=3, healthy=5, **details):
    """A slide that is reviewed in full, and its parasites' ids."""
    slide = lab.slide(infected, healthy, **details)
    lab.review(slide)
    work()
    return slide, cells_of(slide, infected=True)


def stage(lab, slide, stages, client=None, versions=None):
    rows = [
        {"cell": cell, "stage": name} | ({"version": versions[cell]} if versions else {})
        for cell, name in stages.items()
    ]
    return (client or lab.owner).post(api(slide, "stages/"), {"stages": rows})


def listed(lab, slide):
    return {row["cell"]: row for row in lab.get(slide, "stages/")["results"]}


def twin_of(cell):
    return Parasite.objects.get(pk=cell).twin


def add_examples(each=18, *, drawn=False):
    crops = [
        library.Crop("", f"example {drawn} {n}", "", *parasite)
        for n, parasite in enumerate(_drawn(each))
    ]
    library.add_examples(STAGE, crops, drawn=drawn)
    configure(min_seconds_per_frame=0)


def vote(stage_number, **fields):
    """A new player gets the controls right and names this stage for the rest. Gives their ids."""
    user = make_user(**fields)
    Skill.objects.create(player=player_of(user), question_id=STAGE, qualified_at=timezone.now())
    try:
        frame = deal(user, Mode.PLAY, question=STAGE)
    except Refused:
        return set()
    labels = [stage_number if slot.part == Part.SLIDE else slot.label for slot in frame.slots]
    answer_frame(user, frame.key, [_ANSWERS[label] for label in labels])
    work()
    return {slot.cell for slot in frame.slots if slot.part == Part.SLIDE}
