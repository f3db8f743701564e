import pytest

from gameserver.cells.actions import append_labels
from gameserver.cells.library import pool_sizes
from gameserver.cells.models import Cell, LabelSource, Pool
from gameserver.game import crowd
from gameserver.game.lessons.hard_cells import find_hard_cells
from gameserver.game.models import Level, Mode, Nominee, Opinion, Part
from gameserver.game.players import skill_of
from gameserver.game.practice.exams import start_exam
from gameserver.machine.actions import vet_library
from gameserver.refusal import Refused
from gameserver.simulation.sample import load_drawn_hard_cells
from tests.console.makers import read_controls
from tests.factories import client_for, make_clinic, make_library, make_player, make_user, work
from tests.learning.makers import add_drawn, finish_exam, read_frame
from tests.projects.makers import make_project, qualified

pytestmark = pytest.mark.django_db


@pytest.fixture
def spotted():
    """Healthy controls with a dark spot, among many plain ones."""
    make_library(teaching=(8, 24), controls=(40, 80))
    return add_drawn("howell_jolly", 8, Pool.CONTROL)


def hard():
    return set(Cell.objects.filter(pool=Pool.HARD).values_list("pk", flat=True))


def have_read(count, cells, infected=False, **fields):
    players = [make_player(**fields) for _ in range(count)]
    for user in players:
        read_controls(user, lambda cell: infected, list(Cell.objects.filter(pk__in=cells)))
    return players


def test_fillers_gather_opinions_and_half_of_the_firm_look_alikes_become_hard(spotted):
    half = {cell for cell in spotted if cell % 2 == 0}
    doubted = min(half)
    find_hard_cells()
    assert set(Nominee.objects.values_list("cell", flat=True)) == half

    for number in range(8):
        assert hard() == set()
        frame = read_frame(
            make_player(), Mode.PLAY, is_wrong=lambda slot, n=number: slot.cell == doubted and n < 3
        )
        assert {slot.cell for slot in frame.slots} >= half - {doubted}
        assert all(
            truth is None
            for slot, truth in zip(frame.slots, frame.result["truth"], strict=True)
            if slot.part == Part.NOMINEE
        )
        find_hard_cells()

    assert Opinion.objects.exists()
    assert hard() == half - {doubted}
    assert not Nominee.objects.filter(is_open=True).exists()


def test_two_experts_or_an_admins_check_back_a_label_but_a_clinics_cell_stays_secret(spotted):
    by_experts, checked, of_clinic, by_one = (cell for cell in spotted if cell % 2 == 0)
    Cell.objects.filter(pk=of_clinic).update(clinic=make_clinic())
    have_read(2, [by_experts, of_clinic], is_expert=True)
    have_read(1, [by_one], is_expert=True)
    append_labels({checked: False}, LabelSource.ADMIN)

    find_hard_cells()

    assert hard() == {by_experts, checked}


def test_a_retired_control_still_measures_those_who_read_it_and_is_gone_over_with_them(spotted):
    have_read(8, spotted)
    user = make_player()
    while not any(
        slot.cell in spotted and slot.cell % 2 == 0 and slot.part == Part.CONTROL
        for slot in read_frame(user, Mode.PLAY, is_wrong=lambda slot: slot.cell in spotted).slots
    ):
        pass
    work()
    before, client = skill_of(user).tally, client_for(user)
    assert client.get("/summary/").context["misses"] == []

    find_hard_cells()

    assert crowd.refits_due() == []
    crowd.weigh_players([user.pk])
    assert skill_of(user).tally == before
    first, *_ = client.get("/summary/").context["misses"]
    assert client.get(f"{first.tile}explanation/").json()["cell"]["name"] == "Healthy"
    dealt = {slot.cell for _ in range(10) for slot in read_frame(user, Mode.PLAY).slots}
    assert dealt.isdisjoint(hard())


@pytest.mark.once
def test_vetting_never_makes_a_control_of_a_hard_cell():
    make_library(teaching=(20, 20), controls=(20, 20))
    cells = add_drawn("howell_jolly", 3, Pool.HARD)
    vet_library()
    assert hard() == set(cells)


def test_the_advanced_exam_has_only_hard_cells_and_drawn_ones_give_way_to_real():
    make_library(teaching=(4, 8))
    user = make_user()
    with pytest.raises(Refused, match="not enough hard cells"):
        start_exam(user, level=Level.ADVANCED)
    load_drawn_hard_cells()

    for wrong, passes in ((5, False), (4, True)):
        exam = start_exam(user, level=Level.ADVANCED)
        missed = [cell for cell, label in exam.cells if not label][:wrong]
        assert set(dict(exam.cells)) == hard()
        assert finish_exam(exam, lambda slot, cells=missed: slot.cell in cells).passed == passes

    add_drawn("platelet", 24, Pool.HARD)
    assert pool_sizes(drawn=True)[Pool.HARD, False] == 24
    add_drawn("faint_ring", 24, Pool.HARD, infected=True)
    assert {pool for pool, _ in pool_sizes(drawn=True)} == {Pool.RETIRED}


def test_a_projects_controls_are_hard_if_someone_missed_them():
    project = make_project(examples=60, pictures=30)
    controls = Cell.objects.filter(question=project.pk, pool=Pool.CONTROL, reference=2)
    missed, easy = [cell for cell in controls if cell.pk % 2 == 0][:2]
    for number in range(8):
        user = qualified(project)
        frame = read_frame(user, Mode.PLAY, project.pk)
        for cell, answer in ((missed, "2" if number else "1"), (easy, "2")):
            frame.votes.create(player_id=user.pk, cell=cell, answer=answer, is_control=True)

    find_hard_cells()

    assert hard() == {missed.pk}
    assert (
        client_for(project.owner)
        .get(f"/projects/{project.pk}/examples/")
        .context["stocks"][2]
        .examples
        == 60
    )
