"""Small makers of the things that tests need. All cells are drawn."""

import io
import itertools
from functools import cache

from django.core.files.base import ContentFile
from django.utils import timezone
from PIL import Image
from rest_framework.test import APIClient

from fixtures.drawing import draw_cell
from gameserver.accounts.models import Clinic, Role, SiteSettings, User
from gameserver.cells import library
from gameserver.cells.actions import create_cells
from gameserver.cells.models import Cell, Pool
from gameserver.diagnosis.actions import open_slide
from gameserver.game.answering import answer_frame
from gameserver.game.dealing import deal
from gameserver.game.models import Answer, Mode, Part, Skill
from gameserver.game.players import player_of
from gameserver.jobs.owed import run_owed
from gameserver.questions.models import THIN
from gameserver.slides.models import Image as SlideImage
from gameserver.slides.models import SlideCell
from vision.intake import extract

PASSWORD = "correct horse battery"
_numbers = itertools.count(1)


def work():
    """Do what the workers owe, short of training the machine."""
    run_owed(
        "slides.",
        "game.",
        "diagnosis.",
        "consensus.",
        "projects.",
        "stages.",
        "reports.",
        "console.",
    )


def configure(**values):
    SiteSettings.objects.update_or_create(pk=1, defaults=values)


def make_clinic(**fields):
    return Clinic.objects.create(**{"name": f"Clinic {next(_numbers)}"} | fields)


def make_user(username=None, **fields):
    return User.objects.create_user(
        username or f"user{next(_numbers)}", password=PASSWORD, **fields
    )


def make_player(username=None, **fields):
    """A user who has passed the gate."""
    user = make_user(username, **fields)
    Skill.objects.create(player=player_of(user), qualified_at=timezone.now())
    return user


def make_clinician(clinic=None, username=None, **fields):
    return make_user(username, role=Role.CLINICIAN, clinic=clinic or make_clinic(), **fields)


def make_admin(username=None):
    return make_user(username, role=Role.ADMIN)


def client_for(user=None):
    """A client for pages and the API, signed in by session."""
    client = APIClient()
    if user:
        client.force_login(user, backend="gameserver.accounts.sessions.Backend")
    return client


@cache
def crop_png(infected=False, seed=0):
    encoded = io.BytesIO()
    Image.fromarray(draw_cell("ring" if infected else "healthy", seed)).save(encoded, "PNG")
    return encoded.getvalue()


def crop_file(infected=False, seed=0, name=None):
    return ContentFile(crop_png(infected, seed), name or f"cell-{seed}.png")


@cache
def _tile(infected, seed):
    return extract(crop_png(infected, seed), "crop").cells[0].tile


def make_library(teaching=(20, 241), controls=(80, 80), drawn=False, question=THIN):
    """Fill the pools with (infected, healthy) cells, and turn the pace check off."""
    pools = {}
    for pool, sizes in ((Pool.TEACHING, teaching), (Pool.CONTROL, controls)):
        crops = [
            library.Crop("", f"digest-{next(_numbers)}", "", infected, _tile(infected, n % 8), 0.5)
            for infected, size in zip((True, False), sizes, strict=True)
            for n in range(size)
        ]
        pools |= {cell.pk: pool for cell in library.add_crops(crops, question, drawn=drawn)}
    library.assign_pools(pools)
    configure(min_seconds_per_frame=0)


def make_slide(clinic=None, infected=0, healthy=20, **details):
    """A slide of crops that is being read, made without the cutter.

    `slide.truth` gives each cell's label by its id.
    """
    clinic = clinic or make_clinic()
    slide = open_slide(None, clinic, **{"accession": f"A-{next(_numbers)}"} | details)
    labels = [True] * infected + [False] * healthy
    own = {"question_id": slide.question_id, "donor": f"slide {slide.pk}", "batch": slide.pk}
    cells = [Cell(clinic=clinic, **own) for _ in labels]
    create_cells(cells, [_tile(label, n % 8) for n, label in enumerate(labels)])
    images = SlideImage.objects.bulk_create(
        SlideImage(slide=slide, name=f"cell-{n}.png", kind="crop") for n in range(len(cells))
    )
    SlideCell.objects.bulk_create(
        SlideCell(cell=cell, slide=slide, image=image, x=64, y=64, radius=60)
        for cell, image in zip(cells, images, strict=True)
    )
    slide.truth = {cell.pk: label for cell, label in zip(cells, labels, strict=True)}
    work()
    return slide


def right_answers(frame, truth=None):
    """Slide cells are answered from `truth`, and as healthy if it does not name them."""
    labels = [
        (truth or {}).get(slot.cell, False) if slot.part == Part.SLIDE else slot.label
        for slot in frame.slots
    ]
    return [Answer.INFECTED if label else Answer.HEALTHY for label in labels]


def play(user, truth=None, frames=1, question=THIN):
    """Play frames without a mistake, and let the workers catch up. Returns the last frame."""
    for _ in range(frames):
        frame = deal(user, Mode.PLAY, question=question)
        frame = answer_frame(user, frame.key, right_answers(frame, truth))
    work()
    return frame
