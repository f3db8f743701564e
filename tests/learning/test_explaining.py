import base64
import io

import numpy as np
import pytest
from PIL import Image

from gameserver.cells.models import Cell, Pool
from gameserver.game.dealing import deal
from gameserver.game.lessons.explaining import explain
from gameserver.game.models import Mode, Part, Slot
from gameserver.game.practice.exams import start_exam
from gameserver.questions.models import THICK, THIN, question_named
from gameserver.simulation.sample import load_drawn_hard_cells
from tests.factories import client_for, make_admin, make_library, make_player, make_user
from tests.hunt.hunting import make_fields
from tests.learning.makers import add_drawn, finish_exam, read_frame
from tests.projects.makers import make_project

pytestmark = pytest.mark.django_db


def why(user, frame, place):
    return client_for(user).get(f"/api/v1/frames/{frame.key}/tiles/{place}/explanation/")


def pixels(jpeg):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(jpeg))), float)


@pytest.mark.parametrize("turn", range(8))
def test_the_circle_is_on_the_parasite_whichever_way_round_it_was_shown(turn):
    (cell,) = add_drawn("ring", 1, Pool.TEACHING, infected=True)

    shown = explain(question_named(THIN), Slot(cell, Part.TEACHING, True, turn), "healthy").cell

    green, (x, y) = pixels(shown.jpeg)[..., 1], (int(128 * each) for each in shown.spot)
    assert green[y - 2 : y + 3, x - 2 : x + 3].mean() < 0.7 * np.median(green[green > 24])


def test_a_missed_parasite_is_shown_beside_the_healthy_cell_that_is_most_like_it():
    add_drawn("healthy", 10, Pool.TEACHING)
    add_drawn("howell_jolly", 1, Pool.HARD)
    add_drawn("platelet", 5, Pool.CONTROL)
    add_drawn("ring", 4, Pool.TEACHING, infected=True)
    user = make_user()
    frame = read_frame(user, is_wrong=lambda slot: slot.label)

    found = why(user, frame, [slot.label for slot in frame.slots].index(True)).json()

    assert (found["cell"]["name"], found["answer"], found["other"]["name"]) == (
        "Infected",
        "Healthy",
        "Healthy",
    )
    assert found["other"]["spot"]  # Of the healthy teaching cells, only one has a spot.
    assert found["remarks"] == ["The circle marks the darkest spot, which is usually the parasite."]


def test_a_look_alike_is_named_only_once_an_expert_has_named_it():
    add_drawn("platelet", 1, Pool.TEACHING)
    user, expert = make_user(), make_user(is_expert=True)
    frame = read_frame(user, is_wrong=lambda slot: True)
    found = why(user, frame, 0).json()
    assert ("may be" in found["remarks"][0], len(found["remarks"]), found["note_page"]) == (
        True,
        1,
        None,
    )

    page = why(expert, read_frame(expert), 0).json()["note_page"]
    version = client_for(expert).get(page).context["form"]["version"].value()
    sent = {"look_alike": "platelet", "note": "<b>No loop", "version": version}
    assert (
        client_for(expert).post(page, sent | {"look_alike": "ring"}, "multipart").status_code == 200
    )
    assert client_for(expert).post(page, sent, "multipart").status_code == 302
    assert (
        "Not saved"
        in client_for(make_admin()).post(page, sent | {"note": "Mine"}, "multipart").text
    )

    found = why(user, frame, 0).json()
    assert found["remarks"][1].startswith("Named by an expert: Platelet.")
    assert found["note"] == "<b>No loop"


def test_a_drawn_look_alike_says_that_it_was_drawn():
    for _ in range(2):
        load_drawn_hard_cells()
    cell = Cell.objects.filter(pool=Pool.HARD, lesson__look_alike="precipitate").first()

    found = explain(question_named(THIN), Slot(cell.pk, Part.TEACHING, False, 0), "infected")

    assert (Cell.objects.count(), found.remarks[-1][:24]) == (48, "Drawn as: Stain or dirt.")


def test_nothing_is_explained_of_a_live_control_an_open_frame_or_a_running_exam():
    make_library(teaching=(24, 72))
    user = make_player()
    played = read_frame(user, Mode.PLAY)
    shown = {
        slot.part
        for place, slot in enumerate(played.slots)
        if why(user, played, place).status_code == 200
    }
    assert shown == {Part.TEACHING}
    assert why(user, deal(user, Mode.PRACTICE), 0).status_code == 404

    exam = start_exam(user)
    first = read_frame(user, Mode.EXAM)
    assert why(user, first, 0).status_code == 404
    finish_exam(exam)
    assert why(user, first, 0).status_code == 200


def test_with_classes_it_shows_the_class_that_the_player_chose_and_the_owners_guidance():
    project, user = make_project(), make_user()
    frame = read_frame(user, question=project.pk, is_wrong=lambda slot: True)

    found = why(user, frame, [slot.label for slot in frame.slots].index(2)).json()

    assert (found["cell"]["name"], found["other"]["name"], found["answer"]) == (
        "blue",
        "red",
        "red",
    )
    assert (found["cell"]["spot"], found["remarks"]) == (None, ["It is blue."])
    assert pixels(found["other"]["jpeg"])[160, 160].argmax() == 0
    assert client_for(make_user(is_expert=True)).get(f"/lessons/{project.pk}/").status_code == 404
    assert client_for(project.owner).get(f"/lessons/{project.pk}/").status_code == 200


def test_thick_films_are_practised_examined_and_explained_spot_by_spot():
    make_fields()
    user = make_user()
    frame = read_frame(user, question=THICK, is_wrong=lambda slot: True)

    found = why(user, frame, 0).json()

    assert {found["cell"]["name"], found["other"]["name"]} == {"Parasite", "Not a parasite"}
    assert found["cell"]["spot"] == [0.5, 0.5]
    assert finish_exam(start_exam(user, THICK)).passed
