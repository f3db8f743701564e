"""A drawn library, a thick slide, and players who tap as told."""

from functools import cache
from unittest import mock

from django.core.files.base import ContentFile
from django.utils import timezone

from fixtures.thick import draw_field
from gameserver.diagnosis.actions import add_files, open_slide, part_for
from gameserver.game.models import Frame, Part, Skill
from gameserver.game.players import player_of
from gameserver.questions.models import THICK
from gameserver.simulation import drawings, drawn_fields
from tests.factories import client_for, configure, make_clinic, make_user, work

_drawn = cache(drawings.thick_fields)


def make_fields():
    """Drawn once for all the tests."""
    with mock.patch.object(drawn_fields, "run_apart", lambda _, count, seconds: _drawn(count)):
        drawn_fields.load_drawn_fields(3)
    configure(min_seconds_per_frame=0)


def make_thick_slide(clinic=None):
    """The part that holds its one field of six patches, with the parasites' places as `truth`."""
    field = draw_field(seed=40, parasites=8, white_cells=5, size=(620, 420))
    part = part_for(open_slide(None, clinic or make_clinic(), accession="T-1"), THICK)
    add_files(None, part, [ContentFile(field.jpeg(), "field.jpg")])
    work()
    view = part.images.get().view
    part.truth = [
        (round((each.x - view.left) * view.zoom), round((each.y - view.top) * view.zoom))
        for each in field.parasites
    ]
    return part


def make_hunter(**fields):
    user = make_user(**fields)
    Skill.objects.create(player=player_of(user), question_id=THICK, qualified_at=timezone.now())
    return user


def right_taps(patch, truth=()):
    if patch.part == Part.SLIDE:
        return [patch.window.to_patch(*place) for place in truth if patch.window.shows(*place)]
    return [(each.x, each.y) for each in patch.targets if each.label]


def nowhere(patch):
    return []


def everywhere(patch):
    return [(x, y) for x in range(28, 448, 56) for y in range(28, 448, 56)]


def deal(user, mode="play"):
    reply = client_for(user).post("/api/v1/frames/", {"mode": mode, "question": THICK}).json()
    return Frame.objects.get(key=reply["id"]) if "id" in reply else reply["code"]


def answer(user, frame, tapper=right_taps):
    taps = [tapper(patch) for patch in frame.patches.all()]
    reply = client_for(user).post(f"/api/v1/frames/{frame.key}/answer/", {"taps": taps})
    assert reply.status_code == 200, reply.text
    return reply.json()


def hunt(user, tapper=right_taps, frames=1):
    """Returns each frame's result, and stops early if the game does."""
    results = []
    while len(results) < frames and isinstance(frame := deal(user), Frame):
        results.append(answer(user, frame, tapper))
        work()
    return results
