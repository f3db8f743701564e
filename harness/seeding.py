"""Functions that `Site.call` runs inside a site, to give it people and slides."""

import math
from itertools import cycle, islice

from django.conf import settings
from django.db import transaction
from django.test import Client
from django.utils import timezone

from gameserver.accounts.models import Clinic, Role, SiteSettings, User
from gameserver.accounts.tokens import issue_token
from gameserver.cells.actions import create_cells
from gameserver.cells.models import Cell, Pool, QueuedCell, Tile
from gameserver.diagnosis.actions import open_slide
from gameserver.game.models import Player, Skill
from gameserver.jobs.owed import backlog
from gameserver.questions.models import THIN
from gameserver.slides.models import Image, Kind, SlideCell

SLIDE_CELLS = 2_000


@transaction.atomic
def add_people(players: int, hybrid: str = "off") -> dict[str, list[str]]:
    """Tokens for a clinician, an admin and simulated players who are past the gate.

    The check on players' pace is turned off.
    """
    SiteSettings.objects.update_or_create(
        pk=1, defaults={"min_seconds_per_frame": 0, "hybrid": hybrid}
    )
    clinic = Clinic.objects.create(name="Simulated clinic")
    people = {
        "clinician": [User(username="simulated-clinician", role=Role.CLINICIAN, clinic=clinic)],
        "admin": [User(username="simulated-admin", role=Role.ADMIN)],
        "players": [
            User(username=f"simulated-{number:04}", is_simulated=True) for number in range(players)
        ],
    }
    User.objects.bulk_create(user for users in people.values() for user in users)
    made = Player.objects.bulk_create(Player(user=user) for user in people["players"])
    Skill.objects.bulk_create(Skill(player=player, qualified_at=timezone.now()) for player in made)
    return {
        role: [issue_token(user, "Simulation")[1] for user in users]
        for role, users in people.items()
    }


def signed_in(user: User) -> Client:
    client = Client(SERVER_NAME="localhost")
    client.force_login(user, backend=settings.AUTHENTICATION_BACKENDS[-1])
    return client


@transaction.atomic
def sign_in_players() -> list[str]:
    """The key of a browser's session for each simulated player."""
    users = User.objects.filter(is_simulated=True, is_active=True, role=Role.PLAYER).order_by("pk")
    return [signed_in(user).cookies[settings.SESSION_COOKIE_NAME].value for user in users]


def keep_waiting(cells: int) -> None:
    """Add slides of 2,000 until so many cells wait. They copy library tiles and skip the cutter."""
    clinic = Clinic.objects.get(name="Simulated clinic")
    copied = Tile.objects.filter(cell__pool=Pool.CONTROL, cell__question=THIN)[:SLIDE_CELLS]
    originals = list(copied.values_list("jpeg", "cell__stain"))
    waiting = QueuedCell.objects.filter(question=THIN).count()
    for _ in range(math.ceil((cells - waiting) / SLIDE_CELLS)):
        tiles, stains = zip(*islice(cycle(originals), SLIDE_CELLS), strict=True)
        with transaction.atomic():
            slide = open_slide(None, clinic, accession="SIMULATED")
            image = Image.objects.create(slide=slide, name="copied", kind=Kind.CROP)
            made = [Cell(clinic=clinic, batch=slide.pk, stain=stain) for stain in stains]
            create_cells(made, tiles)
            SlideCell.objects.bulk_create(
                SlideCell(cell=cell, slide=slide, image=image, x=64, y=64, radius=60)
                for cell in made
            )


def is_idle() -> bool:
    return not any(backlog().values())
