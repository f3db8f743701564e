import csv
import io
from zipfile import ZipFile

import pytest
from django.core.management import call_command

from gameserver.accounts.models import AuditEntry
from gameserver.cells.models import Cell, Pool, Tile
from gameserver.console.research.exports import pseudonym
from gameserver.diagnosis.actions import review_cells
from gameserver.game.fair_play.sanctions import withdraw_votes
from gameserver.reports.clinics import update_clinic
from gameserver.reports.specimens.deleting import delete_slide
from tests.console.makers import make_controls, read_controls, table_of
from tests.factories import make_admin, make_clinic, make_player, make_slide, play

pytestmark = pytest.mark.django_db
EXPORTS = "/api/v1/console/exports/"


def tiles(admin, query=""):
    archive = ZipFile(io.BytesIO(admin.get(f"{EXPORTS}tiles.zip{query}").getvalue()))
    return archive, list(csv.DictReader(io.StringIO(archive.read("labels.csv").decode())))


def reviewed_slide(**clinic):
    slide = make_slide(make_clinic(**clinic), 1, 3, accession="ACC-9", patient_reference="PAT-9")
    reviewed = dict(list(slide.truth.items())[:2])
    review_cells(make_admin(), slide, reviewed)
    return slide, reviewed


def test_fuse_reads_the_exported_votes_and_recovers_the_slide(admin, tmp_path):
    make_controls()
    slide = make_slide(infected=3, healthy=9)
    for _ in range(3):
        play(make_player(), slide.truth, frames=2)
    for name in ("votes.csv", "gold.csv"):
        (tmp_path / name).write_bytes(admin.get(EXPORTS + name).getvalue())
    out = io.StringIO()
    arguments = [tmp_path / "votes.csv", "--gold", tmp_path / "gold.csv"]
    call_command("fuse", *arguments, stdout=out, stderr=io.StringIO())

    fused = {row["task"]: row["label"] for row in csv.DictReader(io.StringIO(out.getvalue()))}
    assert {cell: fused[pseudonym("cell", cell)] == "1" for cell in slide.truth} == slide.truth
    assert (tmp_path / "votes.csv").read_bytes().startswith(b"task,worker,label\n")
    assert AuditEntry.objects.filter(action="export.made").count() == 2


def test_only_first_decided_standing_votes_on_real_cells_are_exported(admin):
    make_controls(2, 2)
    drawn, skipped, *read = Cell.objects.order_by("pk")
    Cell.objects.filter(pk=drawn.pk).update(is_drawn=True)
    honest, cheat, robot = make_player("ada"), make_player(), make_player(is_simulated=True)
    read_controls(honest, lambda cell: None if cell == skipped else True)
    read_controls(honest, lambda cell: False, read)
    read_controls(robot, lambda cell: False, read[:1])
    read_controls(cheat, lambda cell: False)
    withdraw_votes(make_admin(), cheat)

    rows = {tuple(row.values()) for row in table_of(admin.get(f"{EXPORTS}votes.csv"))}
    assert rows == {
        *((pseudonym("cell", cell.pk), pseudonym("player", honest.pk), "1") for cell in read),
        (pseudonym("cell", read[0].pk), pseudonym("simulated", robot.pk), "0"),
    }


def test_pseudonyms_cannot_be_worked_out_without_the_sites_key(settings):
    here = pseudonym.__wrapped__("cell", 1)
    settings.SECRET_KEY = "another site"
    assert pseudonym.__wrapped__("cell", 1) != here


def test_only_a_consenting_clinics_reviewed_tiles_leave_and_nothing_names_them(admin):
    reviewed_slide(shares_cells=False)
    _, reviewed = reviewed_slide(shares_cells=True, name="Riverside")
    archive, labels = tiles(admin)

    expected = {pseudonym("cell", cell): str(int(label)) for cell, label in reviewed.items()}
    assert {row["task"]: row["label"] for row in labels} == expected
    assert {row["origin"] for row in labels} == {"review"}
    gold = table_of(admin.get(f"{EXPORTS}gold.csv"))
    assert {row["task"]: row["label"] for row in gold} == expected
    parasite = min(reviewed)
    pixels = archive.read(f"infected/{pseudonym('cell', parasite)}.jpg")
    assert pixels == bytes(Tile.objects.get(cell=parasite).jpeg)
    assert {each.date_time[0] for each in archive.infolist()} == {1980}
    text = archive.read("labels.csv").decode()
    assert not any(each in text for each in ("Riverside", "ACC-9", "PAT-9", "slide", "cell-0.png"))


def test_with_consent_the_cells_that_the_crowd_settled_come_with_their_probabilities(admin):
    make_controls()
    shared, private = (make_slide(make_clinic(shares_cells=each), 5, 4) for each in (True, False))
    for _ in range(7):
        play(make_player(), shared.truth | private.truth, frames=2)
    reviewed, *others = shared.truth
    review_cells(make_admin(), shared, {reviewed: True})

    archive, _ = tiles(admin)

    rows = list(csv.DictReader(io.StringIO(archive.read("crowd.csv").decode())))
    assert {row["task"]: (row["label"], round(float(row["p_infected"]))) for row in rows} == {
        pseudonym("cell", cell): (str(int(shared.truth[cell])), shared.truth[cell])
        for cell in others
    }
    assert all(archive.read(row["file"]).startswith(b"\xff\xd8") for row in rows)
    assert {(row["origin"], row["calibrated"]) for row in rows} == {("crowd", "0")}


def test_withdrawn_consent_and_deleted_slides_leave_the_export(admin):
    (kept, _), (deleted, _) = reviewed_slide(shares_cells=True), reviewed_slide(shares_cells=True)
    delete_slide(make_admin(), deleted)
    assert len(tiles(admin)[1]) == 2
    update_clinic(make_admin(), kept.clinic, shares_cells=False)
    assert tiles(admin)[0].namelist() == ["labels.csv", "crowd.csv"]


def test_the_library_leaves_only_when_asked_for_and_without_its_doubtful_labels(admin):
    make_controls(2, 2)
    Cell.objects.filter(pk=Cell.objects.first().pk).update(pool=Pool.DOUBTFUL)
    assert tiles(admin)[1] == []
    assert [row["origin"] for row in tiles(admin, "?with_library=true")[1]] == ["published"] * 3
