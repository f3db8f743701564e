from datetime import timedelta

import pytest
from django.db.models import F

from gameserver.diagnosis.actions import review_cells
from gameserver.game.models import Frame, Mode
from tests.factories import (
    client_for,
    make_admin,
    make_clinic,
    make_library,
    make_player,
    make_slide,
    play,
    work,
)
from tests.learning.makers import read_frame

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _library():
    make_library(teaching=(4, 8))


def test_the_summary_covers_the_frames_since_the_last_long_break():
    user = make_player()
    play(user, frames=2)
    Frame.objects.update(answered_at=F("answered_at") - timedelta(hours=1))
    slide = make_slide(healthy=7)
    frames = [play(user, slide.truth) for _ in range(3)]

    page = client_for(user).get("/summary/")

    spell, site = page.context["spell"], page.context["site"]
    assert (spell.frames, spell.cells, spell.minutes) == (3, 7, 1)
    assert spell.points == 10 * spell.right == sum(frame.result["points"] for frame in frames)
    assert (site.players, site.reads, site.cells_waiting) == (1, 7, 7)
    assert "7 of your answers are waiting for other players" in page.text


def test_a_lone_player_hears_of_a_confirmed_parasite_and_nothing_of_the_patient():
    clinic = make_clinic(name="Saint Secret")
    slide, user = make_slide(clinic, 3, 3, patient_reference="PAT-1"), make_player()
    first, second, missed, *_ = slide.truth
    play(user, slide.truth | {missed: False})
    client = client_for(user)
    assert client.get("/api/v1/progress/").json()["confirmed"] == 0

    review_cells(make_admin(), slide, {first: True, second: False, missed: True})
    work()

    progress, page = client.get("/api/v1/progress/").json(), client.get("/summary/").text
    assert (progress["confirmed"], progress["later_points"] > 0) == (1, True)
    assert "confirmed 1 parasite that you marked" in page
    assert not any(secret in page for secret in ("Saint", "PAT-1", slide.accession))


def test_the_game_says_when_no_slide_is_waiting():
    user = make_player()
    client = client_for(user)
    assert "No slide is waiting" in client.get("/play/").text
    assert not read_frame(user, Mode.PLAY).result["had_slide"]

    make_slide(healthy=3)

    assert "No slide is waiting" not in client.get("/play/").text
    assert "slide is waiting for you, and comes first" in client.get("/summary/").text
    assert read_frame(user, Mode.PLAY).result["had_slide"]
