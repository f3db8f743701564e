"""What happens to a slide's cell also happens to the copy that is asked for its stage."""

from datetime import timedelta

import pytest
from django.utils import timezone

from gameserver.accounts.models import Audience
from gameserver.cells.models import Cell, Pool, QueuedCell, ReferenceLabel
from gameserver.cells.queries import tiles_of
from gameserver.diagnosis.removing import remove_cells
from gameserver.jobs.owed import backlog
from gameserver.machine.models import Analysis
from gameserver.questions.models import STAGE
from gameserver.reports.clinics import update_clinic
from gameserver.stages.models import Parasite
from tests.factories import make_admin, work
from tests.reports.lab import api
from tests.slides.photographs import photograph, remove
from tests.stages.making import add_examples, confirmed, listed, stage, twin_of, vote

UNDOINGS = {
    "taken back": lambda lab, slide, cell: lab.review(slide, {cell: None}),
    "rejected": lambda lab, slide, cell: lab.review(slide, {cell: False}),
    "image removed": lambda lab, slide, cell: remove(lab, slide, "cell-0.png"),
    "slide deleted": lambda lab, slide, cell: lab.owner.delete(api(slide)),
    "cut again by a worker": lambda lab, slide, cell: (remove_cells(slide, [cell]), work()),
}


@pytest.mark.parametrize("is_lent", [False, True])
@pytest.mark.parametrize("undoing", UNDOINGS)
def test_a_twin_is_erased_with_its_parasite(lab, undoing, is_lent):
    add_examples(6)
    update_clinic(make_admin(), lab.clinic, shares_cells=True)
    slide, (cell,) = confirmed(lab, 1, 1)
    if is_lent:
        stage(lab, slide, {cell: "ring"})
        lab.sign(slide)
    twin = twin_of(cell)
    assert Analysis.objects.filter(cell=twin).exists()
    assert (twin.pool == Pool.CONTROL) == is_lent != QueuedCell.objects.filter(cell=twin).exists()

    UNDOINGS[undoing](lab, slide, cell)

    twin.refresh_from_db()
    assert (tiles_of([twin.pk]), twin.donor) == ({}, "")
    assert twin.pool in (Pool.NONE, Pool.RETIRED)
    for rows in (Analysis, QueuedCell):
        assert not rows.objects.filter(cell=twin).exists()
    work()
    assert not Parasite.objects.exists()
    assert (backlog()["stages.catch_up"], backlog()["stages.propose"]) == (0, 0)


def test_a_cell_that_is_confirmed_again_starts_without_a_stage(lab):
    slide, (cell, *_) = confirmed(lab)
    stage(lab, slide, {cell: "gametocyte"})

    lab.review(slide, {cell: None})
    assert lab.review(slide, {cell: True})["result"]["stages"] is None


def test_a_cell_that_another_image_takes_over_keeps_its_stage_and_loses_the_old_pixels(lab):
    slide = lab.upload(photograph(), photograph("b.jpg", left=250))
    cell = slide.cells.filter(image__name="a.png", y__range=(50, 350), x__range=(290, 360))[0].pk
    lab.review(slide, {cell: True})
    stage(lab, slide, {cell: "schizont"})
    twin, old = twin_of(cell).pk, tiles_of([cell])[cell]

    remove(lab, slide, "a.png")

    assert tiles_of([twin])[twin] == tiles_of([cell])[cell] != old
    assert listed(lab, slide)[cell]["stage"] == "schizont"


def test_a_twin_goes_only_to_its_clinics_audience_and_follows_a_change(lab):
    add_examples()
    update_clinic(make_admin(), lab.clinic, audience=Audience.EXPERTS)
    _, (cell,) = confirmed(lab, 1, 1)
    twin = {twin_of(cell).pk}

    assert (vote(0), vote(0, is_expert=True)) == (set(), twin)
    update_clinic(make_admin(), lab.clinic, audience=Audience.STAFF)
    assert vote(0, is_expert=True) == set()
    update_clinic(make_admin(), lab.clinic, audience=Audience.CROWD)
    assert vote(0) == twin


def test_a_stage_is_a_control_only_with_consent_and_as_it_was_signed(lab):
    slide, (first, second, unstaged) = confirmed(lab)
    stage(lab, slide, {first: "ring", second: "ring"})
    lab.sign(slide)

    def controls():
        twins = Cell.objects.filter(question=STAGE, pool=Pool.CONTROL)
        return set(twins.values_list("twin_of", flat=True))

    assert controls() == set()
    update_clinic(make_admin(), lab.clinic, shares_cells=True)
    assert controls() == {first, second}
    stage(lab, slide, {first: "schizont", unstaged: "ring"})
    assert controls() == {second}
    update_clinic(make_admin(), lab.clinic, shares_cells=False)
    assert controls() == set()


def test_parasites_that_were_signed_long_ago_are_not_put_to_players_unasked(lab):
    old = lab.signed(2, 1)
    ReferenceLabel.objects.update(created_at=timezone.now() - timedelta(days=2))
    new = lab.signed(1, 1)

    work()

    assert [each.slide for each in Parasite.objects.all()] == [new]
    assert stage(lab, old, {min(old.truth): "ring"}).json()["result"]["stages"]["rings"] == 1
