"""Real thick fields, from upload through the hunt and review to paper, with no real library."""

import csv
import re

import pytest
from playwright.sync_api import expect

from gameserver.diagnosis.models import Diagnosis
from gameserver.game.models import Part
from gameserver.slides.models import SlideCell
from tests.browser import test_hunt as hunting
from tests.browser.conftest import PHONE, STILL
from tests.browser.test_clinic_reports import printed
from tests.factories import work
from tests.hunt.hunting import make_fields, make_hunter, right_taps
from tests.reports.lab import Lab

NAMES = [f"pf_{number}.jpg" for number in (769, 760, 781, 782, 798, 802)]


def is_marked(place, marks):
    return any(
        mark["file"] == place.image.name
        and mark["label"] != "white cell"
        and abs(place.x - int(mark["x"])) <= int(mark["width"]) / 2
        and abs(place.y - int(mark["y"])) <= int(mark["height"]) / 2
        for mark in marks
    )


def tap(page, x, y, **how):
    box = page.locator(".canvas").bounding_box()
    position = {"x": x * box["width"] / 640, "y": y * box["height"] / 640}
    page.locator(".canvas").click(position=position, **how)


def hunt_a_round(page, marks):
    page.goto("/hunt/")
    page.get_by_role("button", name="Start hunting").click()
    for patch in hunting.open_patches(page, "play"):
        parasites = []
        if patch.part == Part.SLIDE:
            places = SlideCell.objects.filter(cell__spot__field=patch.field).select_related("image")
            parasites = [(at.cell.spot.x, at.cell.spot.y) for at in places if is_marked(at, marks)]
        hunting.tap(page, right_taps(patch, parasites))
        hunting.go_on(page)
    page.locator(".stars .earned").first.wait_for()
    work()


@pytest.mark.once
def test_thick_fields_become_a_printed_report(open_page, shared_data, serious_faults, tmp_path):
    folder, lab = shared_data / "thick", Lab()
    marks = list(csv.DictReader((folder / "marks.csv").read_text().splitlines()))
    make_fields()
    page = open_page(lab.user)
    page.goto("/slides/new/")
    page.get_by_label("Accession").fill("T-1")
    page.get_by_label("Thick film").check()
    page.set_input_files("#files", [folder / name for name in NAMES])
    page.click("#send")
    page.get_by_text("Finding the stained spots").wait_for()
    work()
    hunt_a_round(open_page(make_hunter(), PHONE, **STILL), marks)
    assert Diagnosis.objects.filter(infected_votes=1, informative_votes=1).exists()
    page.get_by_role("link", name="Review the suspects").click()

    confirmed = 0
    for _ in range(4):  # Three pages may hold too few rejected spots for a count.
        page.locator(".current").wait_for()
        for suspect in page.locator(".suspect").all():
            place = SlideCell.objects.get(pk=suspect.get_attribute("data-cell"))
            confirmed += is_marked(place, marks)
            page.keyboard.press("y" if is_marked(place, marks) else "n")
        page.locator(".review-panel.done").wait_for()
        with page.expect_navigation():
            page.get_by_role("link", name="Next 24").click()
    assert confirmed >= 24

    page.get_by_role("link", name="Result").click()
    page.get_by_role("link", name="Field 1").click()
    white = page.get_by_role("button", name="White cells")
    before = int(white.locator("b").inner_text())
    white.click()
    page.context.set_offline(True)
    tap(page, 200, 300, click_count=2)
    page.get_by_text("it is trying again").wait_for()
    page.context.set_offline(False)
    page.get_by_text("Tap to mark").wait_for()
    page.reload()
    expect(white.locator("b")).to_have_text(str(before + 1))
    assert serious_faults(page) == []
    page.keyboard.press("w")
    tap(page, 200, 300)
    expect(white.locator("b")).to_have_text(str(before))
    page.keyboard.press("d")
    page.get_by_role("heading", name="Field 2 of 6").wait_for()
    assert not SlideCell.objects.filter(is_marked=True).exists()

    page.get_by_role("link", name="Sign", exact=True).click()
    page.click("#sign")
    page.locator("#report").wait_for()
    text = printed(page, tmp_path)
    assert "Malaria microscopy, thick film" in text
    assert f"Parasites: {confirmed}." in text
    assert re.search(r"95% interval [\d,]+ to [\d,]+", text)
