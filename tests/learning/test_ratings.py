from datetime import timedelta

import pytest
from django.db.models import F

from gameserver.cells.models import Cell, Pool
from gameserver.game.dealing import deal
from gameserver.game.models import Lesson, Mode, RatingStep
from gameserver.game.players import skill_of
from gameserver.game.practice.exams import start_exam
from gameserver.game.practice.ratings import rating_of
from tests.factories import client_for, make_library, make_player, make_user, work
from tests.learning.makers import finish_exam, read_frame
from tests.projects.makers import make_project

pytestmark = pytest.mark.django_db


def state(user):
    return client_for(user).get("/api/v1/practice/").json()


def test_right_answers_raise_a_rating_and_lower_the_cells_and_it_grows_surer():
    make_library(teaching=(60, 60))
    good, poor = make_user(), make_user()
    assert (state(good)["rating"], state(good)["rating_margin"]) == (1500, 700)

    easy = read_frame(good)
    assert Lesson.objects.filter(rating__lt=1000).count() == len(easy.slots)
    for _ in range(5):
        read_frame(poor, is_wrong=lambda slot: slot.cell % 3 == 0)

    assert state(poor)["rating"] < 1400 < 1600 < state(good)["rating"]
    assert (state(good)["is_provisional"], state(poor)["is_provisional"]) == (True, False)
    history = client_for(poor).get("/api/v1/practice/ratings/").json()
    assert (len(history), round(history[-1]["value"])) == (5, state(poor)["rating"])
    assert "Your rating over time" in client_for(poor).get("/practice/").text
    RatingStep.objects.update(at=F("at") - timedelta(days=100))
    assert state(poor)["is_provisional"]


@pytest.mark.parametrize(("level", "wanted"), [(900, 700), (2100, 1900)])
def test_practice_deals_near_the_players_level(level, wanted):
    make_library(teaching=(40, 40), controls=(0, 0))
    user = make_user()
    cells = sorted(Cell.objects.filter(pool=Pool.TEACHING).values_list("pk", flat=True))
    Lesson.objects.bulk_create(
        Lesson(cell_id=cell, rating=(700, 1900)[cell % 2], deviation=50) for cell in cells
    )
    skill_of(user).ratings.create(at=user.date_joined, value=level, deviation=50)

    dealt = [slot.cell for slot in deal(user, Mode.PRACTICE).slots]

    assert set(Lesson.objects.filter(pk__in=dealt).values_list("rating", flat=True)) == {wanted}


def test_a_cell_that_comes_round_again_is_not_rated():
    make_library(teaching=(1, 1), controls=(0, 0))
    user = make_user()
    read_frame(user, is_wrong=lambda slot: True)
    before = state(user)["rating"]

    read_frame(user)

    assert state(user)["rating"] == before < 1000


def test_practice_changes_no_weight_and_play_no_rating():
    make_library(teaching=(20, 20))
    user = make_player()
    read_frame(user, Mode.PLAY)
    work()
    weight = skill_of(user).weight_infected
    assert rating_of(skill_of(user)).value == 1500

    read_frame(user, is_wrong=lambda slot: True)
    work()

    assert skill_of(user).weight_infected == weight > 0


def test_a_project_has_a_rating_and_an_exam_of_its_own():
    project, user = make_project(examples=48), make_user()
    read_frame(user, question=project.pk)
    assert rating_of(skill_of(user, project.pk)).value > rating_of(skill_of(user)).value

    exam = finish_exam(start_exam(user, project.pk), lambda slot: slot.label == 2)

    (found,) = client_for(user).get("/api/v1/exams/", {"question": project.pk}).json()
    assert (found["result"]["sensitivity"], found["result"]["passed"]) == (None, False)
    assert found["result"]["score"] == pytest.approx(2 / 3)
    assert client_for(user).get(f"/practice/exams/{exam.pk}/").text.count("<bdi>blue</bdi>") == 16
