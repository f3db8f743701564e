"""Things that the console's tests need, made without the work that they stand for."""

import csv
import io
from datetime import timedelta

from django.utils import timezone

from gameserver.cells.models import Cell, Pool
from gameserver.game.models import Answer, Frame, Mode, Skill, Stage, Vote
from gameserver.machine.models import TrainedModel
from gameserver.reports.models import Report
from gameserver.slides.models import Slide
from tests.factories import make_clinician, make_library
from vision.classifiers import FORMAT


def make_model(state="active", **fields):
    """A version without weights: it can be listed and chosen, but not run."""
    return TrainedModel.objects.create(
        classifier="boosting",
        format=FORMAT,
        state=state,
        infected=100,
        healthy=900,
        patients=12,
        by_patient=True,
        figures={"sensitivity": 0.97, "specificity": 0.99, "auc": 0.995},
        **fields,
    )


def make_signed(clinic, outcomes, weeks_ago=0, **details):
    """A slide for each outcome, with a report that holds nothing else."""
    signer = clinic.staff.first() or make_clinician(clinic)
    collected = timezone.now() - timedelta(weeks=weeks_ago)
    fields = {"clinic": clinic, "report_state": "signed", "collected_at": collected} | details
    slides = Slide.objects.bulk_create(Slide(accession="A", **fields) for _ in outcomes)
    Report.objects.bulk_create(
        Report(slide=slide, version=1, signed_by=signer, outcome=outcome, findings_values={})
        for slide, outcome in zip(slides, outcomes, strict=True)
    )
    return slides


def make_controls(infected=30, healthy=30):
    make_library(teaching=(0, 0), controls=(infected, healthy))


def read_controls(user, answer, cells=None):
    """One frame in which they read all these controls, answering `answer(cell)` to each."""
    cells = Cell.objects.filter(pool=Pool.CONTROL) if cells is None else cells
    player, now = user.player, timezone.now()
    player.frames_answered += 1
    Skill.objects.filter(player=player).update(last_dealt_at=now, controls_read=len(cells))
    player.save()
    frame = Frame.objects.create(
        player=player,
        mode=Mode.PLAY,
        layout=[],
        stage=Stage.DONE,
        dealt_at=now,
        answered_at=now,
        number=player.frames_answered,
    )
    said = {True: Answer.INFECTED, False: Answer.HEALTHY, None: Answer.UNSURE}
    Vote.objects.bulk_create(
        Vote(frame=frame, player=player, cell=cell, answer=said[answer(cell)], is_control=True)
        for cell in cells
    )


def table_of(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


def told(response):
    """The messages on the page that a followed action ended on."""
    return " ".join(str(message) for message in response.context["messages"])
