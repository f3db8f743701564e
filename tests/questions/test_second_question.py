"""A question that exists only here is played and fused by the code that serves thin films."""

import pytest

from gameserver.cells.library import assign_pools
from gameserver.cells.models import Cell, Pool
from gameserver.diagnosis.models import Phase, Reading
from gameserver.game import crowd
from gameserver.game.models import CrowdFit, Frame, Part
from gameserver.game.players import skill_of
from gameserver.jobs.owed import run_owed
from gameserver.machine.queries import model_for, versions
from gameserver.machine.training import train_library
from gameserver.questions.models import THIN, Project, Question
from tests.factories import (
    client_for,
    make_admin,
    make_library,
    make_player,
    make_slide,
    play,
    right_answers,
    work,
)
from tests.game.playing import NO_LOOK, finish, post_answers, post_frame, refusal

pytestmark = pytest.mark.django_db
SICKLE = "sickle"


@pytest.fixture(autouse=True)
def _two_questions():
    Question.objects.create(
        slug=SICKLE,
        project=Project.objects.create(slug="anaemia", title="Anaemia", owner=make_admin()),
        title="Is this red cell sickled?",
        gate_infected=6,
        gate_healthy=24,
        gate_mistakes=0,
    )
    make_library(teaching=(4, 20), controls=(40, 40))
    make_library(teaching=(6, 24), controls=(40, 40), question=SICKLE)


def pass_the_gate(user):
    client = client_for(user)
    while not client.get("/api/v1/gate/", {"question": SICKLE}).json()["passed"]:
        post_answers(client, post_frame(client, "gate", question=SICKLE).json()["id"])
    return user


def questions_in(frames):
    cells = {slot.cell for frame in frames for slot in frame.slots}
    return set(Cell.objects.filter(pk__in=cells).values_list("question", flat=True))


def test_each_question_has_a_gate_of_its_own():
    user = make_player()
    client = client_for(user)
    assert refusal(post_frame(client, question=SICKLE)) == "gate_required"

    pass_the_gate(user)

    assert client.get("/api/v1/gate/", {"question": SICKLE}).json()["seen"] == 30
    assert client.get("/api/v1/gate/").json()["total"] == 261
    assert questions_in(Frame.objects.all()) == {SICKLE}
    assert post_frame(client, question=SICKLE).status_code == 200


def test_an_unknown_question_is_named_as_the_fault():
    client = client_for(make_player())
    for reply in (post_frame(client, question="x"), client.get("/api/v1/gate/?question=x")):
        assert (reply.status_code, list(reply.json())) == (400, ["question"])


def test_its_cells_are_dealt_apart_and_fused_by_its_own_fit():
    thin, other = make_slide(healthy=10), make_slide(infected=3, healthy=12, question_id=SICKLE)
    players = [pass_the_gate(make_player()) for _ in range(8)]

    for user in players:
        play(user, other.truth, frames=3, question=SICKLE)

    reading = Reading.objects.get(slide=other)
    assert (reading.phase, reading.method.fit.question_id) == (Phase.FINISHED, SICKLE)
    assert dict(other.diagnoses.values_list("cell", "infected")) == other.truth
    assert questions_in(Frame.objects.all()) == {SICKLE}
    assert Reading.objects.get(slide=thin).votes == 0
    assert skill_of(players[0]).controls_read == 0 < skill_of(players[0], SICKLE).controls_read


def test_a_collapse_at_one_question_leaves_the_other_alone():
    slide, user = make_slide(healthy=10), pass_the_gate(make_player())
    client = client_for(user)
    play(user, slide.truth, frames=4)
    weight = skill_of(user).weight_infected

    while (reply := post_frame(client, question=SICKLE)).status_code == 200:
        finish(user, Frame.objects.get(key=reply.json()["id"]), NO_LOOK["kills"])
        run_owed("game.weigh")
    work()

    assert refusal(reply) == "practice_required"
    assert skill_of(user, SICKLE).weight_infected == 0
    assert skill_of(user).weight_infected == pytest.approx(weight)
    assert Reading.objects.get(slide=slide).votes == 10
    assert post_frame(client).status_code == 200


def test_practice_and_exams_use_its_teaching_cells():
    client = client_for(make_player())
    assert client.post(f"/api/v1/exams/?question={SICKLE}").status_code == 200
    for mode in ("practice", "exam"):
        frame = Frame.objects.get(key=post_frame(client, mode, question=SICKLE).json()["id"])
        client.post(f"/api/v1/frames/{frame.key}/answer/", {"answers": right_answers(frame)})
        assert {slot.part for slot in frame.slots} == {Part.TEACHING}

    assert questions_in(Frame.objects.all()) == {SICKLE}
    assert client.get("/api/v1/practice/", {"question": SICKLE}).json()["cells"] == 12
    assert client.get("/api/v1/practice/").json()["cells"] == 0
    assert client.get("/api/v1/exams/").json() == []


def test_a_change_to_its_pools_refits_it_alone():
    work()
    fits = CrowdFit.objects.count()
    control = Cell.objects.filter(question=SICKLE, pool=Pool.CONTROL).first()

    assign_pools({control.pk: Pool.RETIRED})

    assert crowd.refits_due() == [SICKLE]
    work()
    assert (CrowdFit.objects.count(), crowd.refits_due()) == (fits + 1, [])


@pytest.mark.once
def test_its_model_scores_its_cells_and_no_others():
    model = train_library(question=SICKLE)
    thin, other = make_slide(), make_slide(question_id=SICKLE)

    assert (model_for(None, SICKLE), model_for(None, THIN), list(versions())) == (model, None, [])
    scored = Cell.objects.filter(batch__in=[thin.pk, other.pk]).exclude(machine_evidence=None)
    assert set(scored.values_list("pk", flat=True)) == set(other.truth)


def test_released_routes_show_only_thin_films():
    thin, other = make_slide(), make_slide(question_id=SICKLE)
    client = client_for(make_admin())

    assert [each["id"] for each in client.get("/api/v1/slides/").json()["results"]] == [thin.pk]
    assert client.get(f"/api/v1/slides/{other.pk}/").status_code == 404
