"""A small site with one of everything that an address can name, for walking every route."""

from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime

from django.core.files.base import ContentFile
from django.db import transaction

from gameserver.accounts import invitations, resets, tokens
from gameserver.accounts.models import ResetRequest, User
from gameserver.cells.models import Cell, Pool
from gameserver.game.answering import answer_frame
from gameserver.game.courses.actions import assign
from gameserver.game.daily.puzzles import todays_puzzle
from gameserver.game.dealing import deal
from gameserver.game.models import Mode
from gameserver.game.practice.exams import start_exam
from gameserver.game.teams.actions import create_team, join_team
from gameserver.jobs.models import Failure
from gameserver.reports.models import Delivery, Event, Notice
from gameserver.reports.notices import webhooks
from gameserver.reports.quality import boards, panels, rechecks, second_readings
from gameserver.reports.records import dhis2
from gameserver.reports.review import reviewing, signing
from gameserver.slides.models import Image, Kind
from tests import factories
from tests.console.makers import make_model
from tests.projects.makers import make_project
from tests.vision.smears import saved, smear

ROLES = ("stranger", "player", "expert", "colleague", "outsider", "admin")
PATIENT = "PATIENT-7731"


@dataclass
class World:
    """The player owns the frame, exam and token, and leads a team that the expert is in.

    The expert owns the projects.
    The colleague works at the slide's clinic, and the outsider is another clinic's clinician.
    """

    users: dict
    ids: dict


def make_world():
    factories.make_library(controls=(30, 30))
    clinic = factories.make_clinic(region="North")
    users = {
        "stranger": None,
        "player": factories.make_player("player"),
        "expert": factories.make_player("expert", is_expert=True, may_own_projects=True),
        "colleague": factories.make_clinician(clinic, "colleague"),
        "outsider": factories.make_clinician(username="outsider"),
        "admin": factories.make_admin("admin"),
    }
    ids = _slide(clinic, users["player"]) | _play(users["player"], users["expert"])
    ids["other_slide"] = factories.make_slide(users["outsider"].clinic, healthy=1).pk
    ids |= _quality(clinic, users["colleague"], users["admin"], ids["signer"])
    ids |= _projects(users["expert"])
    return World(users, ids | _administration(clinic, users["admin"], ids["slide"]))


@contextmanager
def undone():
    """Whatever a request changes is put back, so that the next finds the same world."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def _slide(clinic, player):
    signer = factories.make_clinician(clinic, "signer")
    slide = factories.make_slide(clinic, 1, 5, patient_reference=PATIENT)
    field = Image(slide=slide, name="field.jpg", kind=Kind.FIELD, width=480, height=480)
    field.picture.save("field.jpg", ContentFile(saved(smear()[0], "JPEG")))
    slide.cells.update(image=field)
    factories.play(player, slide.truth)
    reviewing.review_cells(signer, slide, slide.truth)
    signing.sign(signer, slide, outcome="detected")
    return {
        "clinic": clinic.pk,
        "signer": signer.pk,
        "slide": slide.pk,
        "field": field.pk,
        "cell": min(slide.truth),
    }


def _quality(clinic, reader, admin, signer):
    """The reader has finished a panel of one slide, and has begun a second reading of another."""
    signer, reports = User.objects.get(pk=signer), []
    for _ in range(2):
        slide = factories.make_slide(clinic, 1, 1, collected_at=datetime(2023, 1, 9, tzinfo=UTC))
        reviewing.review_cells(signer, slide, slide.truth)
        reports.append(signing.sign(signer, slide, outcome="detected"))
    panel = panels.create_panel(admin, clinic, "001", date(2023, 2, 1), reports[:1], [reader])
    recheck = second_readings.send(admin, reports[1].slide, reader)
    for each in (panel.rechecks.get(), recheck):
        boards.save_marks(boards.board_of(each, "thin"), [0, 1], 2, wants_more=False)
    rechecks.commit(panel.rechecks.get())
    return {"colleague": reader.pk, "panel": panel.pk, "recheck": recheck.pk}


def _play(player, expert):
    frame = deal(player, Mode.PRACTICE)
    answer_frame(player, frame.key, factories.right_answers(frame))
    team = create_team(player, "Class 4")
    join_team(expert, team)
    puzzle = todays_puzzle("thin")
    puzzle.solutions.create(player=player.player, answers=["healthy"] * len(puzzle.layout))
    return {
        "puzzle": puzzle.pk,
        "teaching": frame.slots[0].cell,
        "race": assign(player, team, question="thin", task="race", target=3, due_at=None).pk,
        "player": player.pk,
        "expert": expert.pk,
        "frame": frame.key,
        "exam": start_exam(player).pk,
        "token": tokens.issue_token(player, "Script")[0].pk,
        "team": team.pk,
        "team_code": team.code,
    }


def _projects(owner):
    project = make_project(owner, examples=2, pictures=1)
    linked = make_project(owner, examples=2, pictures=1, access="link")
    picture = project.pictures.get(is_example=False)
    return {
        "project": project.pk,
        "linked": linked.pk,
        "project_code": linked.code,
        "picture": picture.pk,
    }


def _administration(clinic, admin, slide):
    forgetful = factories.make_user("forgetful")
    *_, reset_uid, reset_token = resets.reset_link(forgetful).strip("/").split("/")
    invitation = invitations.invite(admin, clinic, "new@example.org")
    webhooks.set_webhook(admin, clinic, "https://clinic.invalid/hook")  # No worker runs to call it.
    dhis2.set_ids(admin, clinic, orgUnit="a1234567890")
    notice = Notice.objects.create(slide_id=slide, event=Event.READY, outcome="detected")
    doubtful = Cell.objects.filter(pool=Pool.CONTROL).first()
    Cell.objects.filter(pk=doubtful.pk).update(pool=Pool.DOUBTFUL)
    make_model(state="replaced")
    return {
        "reset": ResetRequest.objects.create(user=forgetful).pk,
        "reset_uid": reset_uid,
        "reset_token": reset_token,
        "invitation": invitation.pk,
        "invitation_code": invitations.invitation_link(invitation).split("/")[-2],
        "failure": Failure.objects.create(task="slides.cut", key=slide, error="Broken").pk,
        "delivery": Delivery.objects.create(notice=notice, error="HTTP 500").pk,
        "doubtful": doubtful.pk,
        "model": make_model().pk,
    }
