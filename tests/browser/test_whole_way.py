"""From a first start to a report and its deletion, on real cells, with real servers and workers.

It runs under `up`, and under Compose's commands on PostgreSQL, Redis and a bucket.
Everything is done through pages. The database is only read, to let the player know the answers.
"""

import csv
import json
from pathlib import PurePosixPath
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from gameserver.game.models import Part, Slot
from harness.data import UNSEEN
from harness.services import wait_for
from tests.browser.conftest import PHONE
from tests.browser.player import Seat
from tests.browser.real_site import PASSWORD, crops, submit
from tests.reports.lab import field_file


def upload(page, accession, files):
    """Returns the slide's address."""
    page.goto("/slides/new/")
    page.fill("#id_accession", accession)
    page.set_input_files(
        "#files",
        [{"name": n, "mimeType": "image/png", "buffer": data} for n, data in files.items()],
    )
    page.click("#send")
    expect(page.locator("#result")).to_have_attribute("data-phase", "reading", timeout=120_000)
    return urljoin(page.url, ".")


def read_frame(seat, site, mistakes=0):
    seat.wait("playing")
    [(layout,)] = site.sql(
        "SELECT CAST(layout AS TEXT) FROM game_frame WHERE answered_at IS NULL"
        " AND (mode, COALESCE(attempt_id, 0)) ="
        " (SELECT mode, COALESCE(attempt_id, 0) FROM game_frame ORDER BY id DESC LIMIT 1)"
        " ORDER BY id LIMIT 1"
    )
    names = dict(
        site.sql(
            "SELECT cell_id, name FROM slides_slidecell JOIN slides_image i ON i.id = image_id"
        )
    )
    for place, slot in enumerate(Slot(*row) for row in json.loads(layout)):
        infected = "ring-" in names[slot.cell] if slot.part == Part.SLIDE else slot.label
        if infected != (place < mistakes):
            seat.cells.nth(place).tap()
    seat.bank()


def slides_files(site):
    return [each for each in site.stored() if "projects" not in PurePosixPath(each).parts]


@pytest.mark.parametrize("site", ["embedded", "scaled"], indirect=True)
def test_a_slide_goes_from_a_clinicians_upload_through_a_new_player_to_a_report(site, visit):
    admin = visit("/accounts/login/")
    submit(admin, username="admin", password=site.password)
    admin.goto("/console/settings/")
    submit(admin, min_seconds_per_frame="0")
    admin.goto("/console/clinics/")
    submit(admin, name="Harbour clinic")
    submit(admin, email="laboratory@example.org")

    clinician = visit(admin.get_by_label("Invitation link").input_value())
    submit(clinician, first_name="Duty", last_name="Scientist", username="lab", password=PASSWORD)
    files = {"broken.png": b"not a picture"}
    for prefix, folder, count in (("ring", "Parasitized", 6), ("plain", "Uninfected", 24)):
        files |= {
            f"{prefix}-{n}.png": data for n, (_, data) in enumerate(crops(UNSEEN, folder, count))
        }
    slide = upload(clinician, "H-1", files)
    expect(clinician.get_by_text("broken.png").first).to_be_visible()

    player = visit("/accounts/register/", PHONE)
    submit(player, username="newcomer", password=PASSWORD)
    player.goto("/play/")
    seat = Seat(player, None)
    player.get_by_role("button", name="Start").tap()
    read_frame(seat, site, mistakes=3)
    player.get_by_role("button", name="Start again").tap()
    for _ in range(10):
        read_frame(seat, site)
        player.get_by_role("button", name="Continue").tap()
    read_frame(seat, site)
    player.locator("#passed").get_by_role("link", name="Play").tap()
    for _ in range(4):
        read_frame(seat, site)

    expect(clinician.locator("#result")).to_have_attribute(
        "data-phase", "finished", timeout=120_000
    )
    headline = clinician.locator("#result h2").inner_text()
    clinician.get_by_role("link", name="All cells").click()
    rows = clinician.locator("#cells tbody tr")
    expect(rows).to_have_count(30)
    assert all("ring-" in text for text in rows.all_inner_texts()[:3])
    with clinician.expect_download() as download:
        clinician.get_by_role("link", name="CSV").first.click()
    table = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert {row["votes"] for row in table} == {"1"}
    chances = {PurePosixPath(row["file"]).name: float(row["probability"]) for row in table}
    rings = [chance for name, chance in chances.items() if name.startswith("ring-")]
    assert min(rings) > max(chance for name, chance in chances.items() if name.startswith("plain-"))
    assert max(rings) < 0.99  # One volunteer makes nothing sure.

    admin.goto("/console/players/")
    expect(admin.locator("tbody tr", has_text="newcomer")).to_contain_text("%")
    admin.goto("/console/diagnoses/")
    admin.get_by_role("link", name="H-1").click()
    expect(admin.locator("#result h2")).to_have_text(headline)

    clinician.goto(f"{slide}review/")
    clinician.locator(".suspect .pick").first.click()
    clinician.click("#reject-rest")
    clinician.get_by_role("link", name="Sign the report").click()
    clinician.click("#sign")
    clinician.wait_for_url("**/reports/1/")
    expect(clinician.get_by_text("Parasites detected").first).to_be_visible()

    with_field = upload(clinician, "H-2", {"field.png": field_file().read()})
    assert slides_files(site)
    for address in (slide, with_field):
        clinician.goto(f"{address}delete/")
        clinician.get_by_role("button", name="Delete the slide").click()
        expect(clinician.get_by_text("has been deleted")).to_be_visible()
        assert clinician.goto(address).status == 404
    wait_for(lambda: not slides_files(site), "the files to go")
    assert not site.sql(
        "SELECT 1 FROM cells_tile JOIN cells_cell c ON c.id = cell_id WHERE clinic_id IS NOT NULL"
    )
