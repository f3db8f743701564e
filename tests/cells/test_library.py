import pytest

from gameserver.accounts.models import SiteSettings
from gameserver.cells import library
from gameserver.cells.actions import append_labels, erase_cells
from gameserver.cells.models import Cell, LabelSource, Pool, QueuedCell, Tile
from gameserver.cells.queries import tiles_of
from gameserver.cells.shelves import Shelves
from tests.factories import make_library

pytestmark = pytest.mark.django_db


def crop(digest, infected=False):
    return library.Crop(f"{digest}.png", digest, "C1", infected, digest.encode(), 0.3)


def test_a_crop_is_stored_once_unvetted_with_its_tile_and_label():
    first = library.add_crops([crop("a", True), crop("a", True), crop("b")])
    second = library.add_crops([crop("b"), crop("c")])

    assert [cell.digest for cell in first + second] == ["a", "b", "c"]
    assert library.pool_sizes(drawn=False) == {(Pool.UNVETTED, True): 1, (Pool.UNVETTED, False): 2}
    assert tiles_of([first[0].pk]) == {first[0].pk: b"a"}
    assert list(first[0].labels.values_list("label", "source")) == [(True, "published")]


def test_labels_are_appended_and_the_latest_stands():
    (cell,) = library.add_crops([crop("a")])

    for label in (True, None):
        append_labels({cell.pk: label}, LabelSource.ADMIN)
        assert Cell.objects.get().reference is label

    assert list(cell.labels.order_by("pk").values_list("label", flat=True)) == [
        False,
        True,
        None,
    ]


def test_shelves_follow_the_pools():
    infected, healthy = library.add_crops([crop("a", True), crop("b")])

    def controls(label):
        return Shelves.of(SiteSettings.current())[Pool.CONTROL, label].ids.tolist()

    assert controls(True) == []
    library.assign_pools({infected.pk: Pool.CONTROL, healthy.pk: Pool.CONTROL})
    assert (controls(True), controls(False)) == ([infected.pk], [healthy.pk])


def test_drawn_cells_retire_only_once_real_ones_fill_the_pools():
    make_library(teaching=(2, 2), controls=(2, 2), drawn=True)
    make_library(teaching=(20, 241), controls=(19, 20))
    assert Shelves.of(SiteSettings.current()).has_drawn_controls

    make_library(teaching=(0, 0), controls=(1, 0))

    assert not Shelves.of(SiteSettings.current()).has_drawn_controls
    assert {pool for pool, _ in library.pool_sizes(drawn=True)} == {Pool.RETIRED}


def test_erasing_leaves_a_bare_row():
    gone, kept = library.add_crops([crop("a"), crop("b")])
    QueuedCell.objects.create(cell=gone, priority=0, wanted=1)

    erase_cells([gone.pk])

    assert list(Tile.objects.values_list("cell", flat=True)) == [kept.pk]
    assert list(Cell.objects.order_by("pk").values_list("donor", flat=True)) == ["", "C1"]
    assert not QueuedCell.objects.exists()
