"""Reading photographs blind."""

import pytest

from gameserver.cells.actions import set_machine_evidence
from gameserver.reports.models import BlindBoard, Recheck, Ruling
from tests.quality.staff import Staff, commit, post

pytestmark = pytest.mark.django_db


def open_board(lab, slide, score=None):
    if score:
        set_machine_evidence((cell, score(cell, label), 0.5) for cell, label in slide.truth.items())
    recheck = lab.send(slide)
    page = lab.colleague.get(f"/rechecks/{recheck.pk}/", follow=True)
    return page, recheck.boards.get()


def mark(lab, board, truth, **buttons):
    board = BlindBoard.objects.get(pk=board.pk)
    marks = [place for place, cell in enumerate(board.cells[: board.shown]) if truth.get(cell)]
    address = f"/rechecks/{board.recheck_id}/cells/thin/"
    return post(lab.colleague, address, marks=marks, shown=board.shown, **buttons)


def test_the_board_names_no_cell_and_its_marks_leave_the_reviews_alone():
    lab = Staff()
    slide = lab.signed(4, 96)
    page, board = open_board(lab, slide, lambda cell, label: label * 5 - 3)
    before = lab.get(slide, "cells/")

    assert page.text.count('name="marks"') == 72
    assert " checked" not in page.text
    assert f"/slides/{slide.pk}/" not in page.text
    assert [slide.truth[cell] for cell in board.cells[:4]] != [True] * 4  # Shuffled.
    mark(lab, board, slide.truth)
    commit(board.recheck)

    recheck = Recheck.objects.get()
    assert (recheck.counted.parasites, recheck.counted.red_cells) == (4, 100)
    assert recheck.ruling == Ruling.AGREED
    assert lab.get(slide, "cells/") == before


def test_a_lone_parasite_that_the_machine_ranks_last_is_still_shown():
    lab = Staff()
    slide = lab.signed(1, 99)
    _, board = open_board(lab, slide, lambda cell, label: -9 if label else 0)

    assert any(slide.truth[cell] for cell in board.cells[:72])
    mark(lab, board, {})
    commit(board.recheck)
    compared = lab.colleague.get(f"/slides/{slide.pk}/rechecks/").text
    assert compared.count("Confirmed, but not marked") == 1


def test_a_heavy_infection_gives_a_count_only_once_the_parasites_thin_out():
    lab = Staff()
    slide = lab.signed(80, 80)
    _, board = open_board(lab, slide, lambda cell, label: label * 5 - 3)

    mark(lab, board, slide.truth)
    assert Recheck.objects.get().counted.is_minimum
    mark(lab, board, slide.truth, more="")
    mark(lab, board, slide.truth)

    counted = Recheck.objects.get().counted
    assert (counted.parasites, counted.red_cells, counted.is_minimum) == (80, 160, False)


def test_with_no_machine_a_count_is_of_the_cells_seen_and_a_negative_needs_them_all():
    lab = Staff()
    slide = lab.signed(30, 230)
    _, board = open_board(lab, slide)

    assert "Too little is read" in mark(lab, board, {}).text
    mark(lab, board, slide.truth)

    assert Recheck.objects.get().counted.red_cells == 240
