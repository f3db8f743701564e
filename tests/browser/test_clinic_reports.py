"""From photographs to paper."""

import csv
import math
import re
import subprocess
import zipfile

import pytest
from django.core.management import call_command

from gameserver.machine.training import train_library
from gameserver.reports.content.findings import Caveat
from gameserver.reports.content.results import Species
from gameserver.slides.models import SlideCell
from gameserver.stages.models import Stage
from tests.factories import work
from tests.reports.lab import Lab, api
from tests.stages.making import stage

HEALTHY = "IMG_20150614_124212.jpg"


@pytest.fixture
def small_machine(shared_data, transactional_db, tmp_path):
    """Trained on every twelfth crop of the library, which is enough to rank by."""
    with zipfile.ZipFile(shared_data / "cells" / "library.zip") as library:
        library.extractall(tmp_path / "library", sorted(library.namelist())[::12])
    call_command("load_library", tmp_path / "library", verbosity=0)
    assert train_library()


def printed(page, tmp_path):
    """The text of the page on paper, which must be one sheet of A4."""
    path = tmp_path / "report.pdf"
    page.pdf(path=path, prefer_css_page_size=True)
    about = subprocess.check_output(["pdfinfo", path], text=True)
    assert re.search(r"Pages: +1\n", about)
    assert "(A4)" in about
    return " ".join(subprocess.check_output(["pdftotext", "-raw", path, "-"], text=True).split())


def upload(page, accession, patient, photographs):
    page.goto("/slides/")
    page.get_by_role("link", name="New slide").click()
    page.get_by_label("Accession").fill(accession)
    page.get_by_label("Patient reference").fill(patient)
    page.set_input_files("#files", photographs)
    page.click("#send")
    page.get_by_text("Finding the red cells").wait_for()
    work()
    page.get_by_text("this is the machine's ranking").wait_for()
    page.get_by_role("link", name="Review the suspects").click()


def review(page, parasites):
    """Review 24 suspects by key, as the published labels have them. Gives the number confirmed."""
    page.locator(".current").wait_for()
    confirmed = 0
    for cell in page.locator(".suspect").evaluate_all("all => all.map(each => each.dataset.cell)"):
        place = SlideCell.objects.select_related("image").get(pk=cell)
        near = [
            math.dist(point, (place.x, place.y)) for point in parasites.get(place.image.name, [])
        ]
        is_infected = min(near, default=math.inf) < 80
        page.keyboard.press("y" if is_infected else "n")
        confirmed += is_infected
    page.locator(".review-panel.done").wait_for()
    return confirmed


@pytest.mark.once
def test_five_photographs_become_two_signed_reports(
    small_machine, open_page, shared_data, tmp_path
):
    folder, parasites = shared_data / "fields" / "nlm", {}
    for row in csv.DictReader((folder / "cells.csv").read_text().splitlines()):
        if row["label"] == "infected":
            parasites.setdefault(row["file"], []).append((float(row["x"]), float(row["y"])))
    lab = Lab()
    page = open_page(lab.user)

    upload(page, "26-0412", "P-1187", [folder / name for name in parasites])
    confirmed = review(page, parasites)
    assert confirmed >= 10  # Of 19, among the first 24 of some 900 cells.
    for _ in range(5):
        if page.get_attribute("#estimate", "data-advice") == "continue":
            with page.expect_navigation():
                page.get_by_role("link", name="Next 24").click()
            confirmed += review(page, parasites)
    assert "unlikely to change" in page.inner_text("#estimate")
    page.get_by_role("link", name="Sign the report").click()
    page.get_by_label("P. falciparum").check()
    page.click("#sign")
    page.wait_for_url("**/reports/1/")
    text = printed(page, tmp_path)

    low, high = map(float, re.search(r"interval ([\d.]+)% to ([\d.]+)%", text).groups())
    assert low < 100 * 19 / 895 < high
    cells = int(re.search(rf"confirmed {confirmed} infected cells among (\d+) red cells", text)[1])
    assert cells == pytest.approx(895, rel=0.1)
    for words in ("Parasites detected", "26-0412", "P-1187", "P. falciparum", "Fields: 4"):
        assert words in text
    assert f"Signed by {lab.user.username}" in text
    assert "Worklist" not in text

    upload(page, "26-0413", "P-2290", [folder / HEALTHY])
    assert review(page, parasites) == 0
    page.get_by_role("link", name="Sign the report").click()
    page.click("#sign")
    page.wait_for_url("**/reports/1/")
    text = printed(page, tmp_path)

    for words in ("no parasites seen", "26-0413", "thick film", "not a certified medical device"):
        assert words in text
    page.get_by_role("link", name="Worklist").click()
    page.wait_for_url("**/slides/")
    assert page.locator("#worklist").get_by_role("link", name="Signed").count() == 2


@pytest.mark.once
def test_a_report_with_every_text_at_its_longest_prints_on_one_page(open_page, tmp_path):
    lab = Lab()
    lab.clinic.name, lab.user.first_name, lab.user.last_name = "M" * 120, "M" * 150, "M" * 150
    lab.clinic.save()
    lab.user.save()
    slide = lab.signed(12, 18, accession="M" * 64, patient_reference="M" * 64, stain="M" * 40)
    most = {"species": Species.values, "gametocytes": "seen", "reason": "M" * 200}
    stage(lab, slide, dict(zip(slide.truth, Stage.values * 2, strict=False)))
    lab.sign(slide, comment="M" * 500, **most)
    lab.sign(slide, reason="Replaces the long one")
    report = slide.reports.get(version=2)
    report.findings_values["basis"]["caveats"] = list(Caveat)
    report.save()
    page = open_page(lab.user)

    page.goto(f"/slides/{slide.pk}/reports/2/")
    assert "not a certified medical device" in printed(page, tmp_path)

    outdated = lab.signed(12, 18, accession="M" * 64, patient_reference="M" * 64, stain="M" * 40)
    stage(lab, outdated, dict(zip(outdated.truth, Stage.values * 2, strict=False)))
    lab.sign(outdated, comment="M" * 500, **most)
    stage(lab, outdated, {min(outdated.truth): "schizont"})
    corrected = {"accession": "W" * 64, "patient_reference": "W" * 64, "stain": "W" * 40}
    lab.owner.patch(api(outdated), corrected | {"collected_at": "2020-01-01", "red_cell_count": 4})
    page.goto(f"/slides/{outdated.pk}/reports/2/")
    assert "Outdated report" in printed(page, tmp_path)

    lab.clinic.name, lab.user.first_name, lab.user.last_name = "M" * 25, "M" * 25, ""
    lab.clinic.save()
    lab.user.save()
    stage(lab, slide, dict.fromkeys(list(slide.truth)[:8]))
    lab.sign(slide, **most | {"comment": "M" * 40, "reason": "M" * 40})
    lab.sign(slide, reason="Replaces the longest that is printed at full size")
    page.goto(f"/slides/{slide.pk}/reports/4/")
    assert not page.locator(".crowded").count()
    assert "not a certified medical device" in printed(page, tmp_path)
