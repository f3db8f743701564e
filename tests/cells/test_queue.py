import pytest

from gameserver.cells import queue
from gameserver.cells.actions import create_cells
from gameserver.cells.models import Cell, QueuedCell


@pytest.fixture
def cells(db):
    made = [Cell() for _ in range(3)]
    create_cells(made, [b""] * 3)
    queue.request_votes("thin", None, [(cell.pk, 0, 2, "crowd", False) for cell in made])
    return [cell.pk for cell in made]


def column(name):
    return list(QueuedCell.objects.order_by("cell").values_list(name, flat=True))


def test_asking_anew_keeps_the_count_of_frames_dealt(cells):
    QueuedCell.objects.filter(cell=cells[0]).update(dealt=1)

    queue.change_requests([(cells[0], 7, 1, "crowd", False)])

    assert (column("priority"), column("wanted")) == ([7, 0, 0], [1, 2, 2])
    assert column("dealt") == [1, 0, 0]


def test_a_release_undoes_one_hold_for_each_mention_and_stops_at_none(cells):
    QueuedCell.objects.filter(cell__in=cells[:2]).update(dealt=2)

    queue.release([cells[0], cells[1], cells[1], cells[2]])

    assert column("dealt") == [1, 0, 0]


def test_a_withdrawn_cell_leaves_the_queue(cells):
    queue.withdraw(cells[:2])
    queue.release(cells)

    assert column("cell") == cells[2:]
