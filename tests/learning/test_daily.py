from datetime import timedelta

import pytest
from django.db.models import F

from gameserver.cells.models import Cell, Pool
from gameserver.game.daily.puzzles import frame_of
from gameserver.game.models import Puzzle
from gameserver.questions.models import THIN
from tests.factories import PASSWORD, client_for, make_library, make_user
from tests.learning.makers import add_drawn, answers_to
from tests.projects.makers import make_project

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _library():
    make_library(teaching=(12, 12), controls=(10, 10))


def today(client, question=THIN):
    return client.get("/api/v1/daily/", {"question": question})


def solve(client, wrong=(), question=THIN):
    frame = frame_of(puzzle := Puzzle.objects.get(pk=today(client, question).json()["id"]))
    answers = answers_to(frame, lambda slot: frame.slots.index(slot) in wrong)
    return client.post(f"/api/v1/puzzles/{puzzle.pk}/answer/", {"answers": answers}).json()[
        "result"
    ]


def a_day_passes():
    for puzzle in Puzzle.objects.order_by("date"):
        Puzzle.objects.filter(pk=puzzle.pk).update(date=F("date") - timedelta(days=1))


def test_everyone_gets_the_same_teaching_cells_that_day_and_others_the_next():
    add_drawn("platelet", 6, Pool.HARD)
    first, second = client_for(), client_for(make_user())
    found = today(first).json()

    assert found == today(second).json()
    assert (found["size"], found["result"]) == (12, None)
    assert first.get(found["image"]).content == second.get(found["image"]).content
    cells = [slot.cell for slot in frame_of(Puzzle.objects.get()).slots]
    assert set(Cell.objects.filter(pk__in=cells).values_list("pool", flat=True)) == {
        Pool.TEACHING,
        Pool.HARD,
    }
    a_day_passes()
    assert first.get(today(first).json()["image"]).content != first.get(found["image"]).content


def test_a_visitor_has_one_attempt_even_after_signing_in_and_is_then_told_why():
    client, user = client_for(), make_user()
    why = f"/api/v1/puzzles/{today(client).json()['id']}/tiles/0/explanation/"
    assert client.get(why).status_code == 404

    assert solve(client, wrong=[0, 5])["right"] == 10

    assert (client.get(why).status_code, client_for().get(why).status_code) == (200, 404)
    assert solve(client)["right"] == 10
    client.post(
        "/accounts/login/", {"username": user.username, "password": PASSWORD}, format="multipart"
    )
    assert solve(client)["right"] == solve(client_for(user))["right"] == 10


def test_the_result_to_share_does_not_say_which_cells_were_missed():
    clients = client_for(), client_for()
    for client, wrong in zip(clients, ([0, 1], [7, 11]), strict=True):
        solve(client, wrong)

    first, second = (client.get("/daily/").context["shared"] for client in clients)

    assert first == second
    assert first.endswith(f"10/12 {'🟩' * 10}⬛⬛ http://testserver/daily/")


def test_a_streak_counts_days_in_a_row():
    client, streaks = client_for(make_user()), []
    for plays in (True, True, False, True):
        streaks += [solve(client)["streak"]] if plays else []
        a_day_passes()
    assert streaks == [1, 2, 1]


def test_bad_answers_do_not_use_up_the_attempt():
    client = client_for()
    address = f"/api/v1/puzzles/{today(client).json()['id']}/answer/"
    assert client.post(address, {"answers": ["healthy"]}).status_code == 400
    assert solve(client)["right"] == 12


def test_a_projects_puzzle_needs_an_account():
    project = make_project()
    assert solve(client_for(make_user()), [3], project.pk)["right"] == 11
    assert today(client_for(), project.pk).status_code == 400
    assert client_for().get(f"/api/v1/puzzles/{Puzzle.objects.get().pk}/image/").status_code == 404


def test_a_site_with_no_teaching_cells_says_so():
    Cell.objects.update(pool=Pool.RETIRED)
    make_library(teaching=(0, 0), controls=(1, 1))
    assert "no teaching cells yet" in client_for().get("/daily/").text
