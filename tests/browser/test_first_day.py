"""A laboratory with real cells in its library and no players, from photographs to paper."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from harness.fields import marks_of, match
from harness.services import wait_for
from tests.browser.real_site import PASSWORD, submit

MOST_CLICKS = 15


def sign_off(page, site, photographs, marks):
    """The published marks review the slide. Returns the report's text and the other clicks."""
    clicks = 0

    def click(target):
        nonlocal clicks
        clicks += 1
        target.click(timeout=120_000)

    page.goto("/slides/")
    click(page.get_by_role("link", name="New slide").first)
    page.fill("#id_accession", photographs[0].stem)
    with page.expect_file_chooser() as chooser:
        click(page.get_by_text("Choose files"))
    chooser.value.set_files(photographs)
    click(page.locator("#send"))
    click(page.get_by_role("link", name="Review the suspects"))
    page.locator("#board").wait_for(timeout=120_000)

    places = site.sql(
        "SELECT cell_id, name, x, y FROM slides_slidecell JOIN slides_image i ON i.id = image_id"
    )
    parasites = set()
    for photograph in photographs:
        cells = [row for row in places if row[1] == photograph.name]
        points = marks[photograph.name]
        for mark, cell in match("iml", points, [row[2:] for row in cells]).items():
            if points[mark].label == "infected":
                parasites.add(str(cells[cell][0]))
    while True:
        expect(page.locator("#reject-rest")).to_have_text(re.compile("Reject"), timeout=60_000)
        for suspect in page.locator(".suspect").all():
            if suspect.get_attribute("data-cell") in parasites:
                suspect.locator(".pick").click()
        click(page.locator("#reject-rest"))
        onward = page.locator(".done .onward .primary")
        is_last = "Sign" in onward.inner_text()
        with page.expect_navigation(url=re.compile(r"(review|sign)/(\?film=thin)?$")):
            click(onward)
        if is_last:
            break
    click(page.locator("#sign"))
    page.wait_for_url("**/reports/1/")
    paper = subprocess.run(
        ["pdftotext", "-", "-"], input=page.pdf(), capture_output=True, check=True
    )
    assert paper.stdout.count(b"\f") == 1
    return " ".join(paper.stdout.decode().split()), clicks + 1  # The last one prints.


@pytest.mark.parametrize("site", ["embedded"], indirect=True)
def test_a_clean_slide_and_a_positive_one_each_take_few_clicks(site, visit, shared_data):
    admin = visit("/accounts/login/")
    submit(admin, username="admin", password=site.password)
    admin.goto("/console/clinics/")
    submit(admin, name="Harbour clinic")
    submit(admin, email="laboratory@example.org")
    page = visit(admin.get_by_label("Invitation link").input_value())
    submit(page, first_name="Duty", last_name="Scientist", username="lab", password=PASSWORD)
    trained = "SELECT 1 FROM machine_trainedmodel WHERE state = 'active' AND NOT is_drawn"
    wait_for(lambda: site.sql(trained), "the machine", seconds=600)

    marks = marks_of("iml")
    for is_positive, expected in ((False, "No parasites seen in"), (True, "Parasites detected")):
        names = [
            name
            for name, points in marks.items()
            if any(mark.label == "infected" for mark in points) == is_positive
        ]
        photographs = [shared_data / "fields" / "iml" / name for name in names[:15]]

        report, clicks = sign_off(page, site, photographs, marks)

        assert expected in report
        assert "Duty Scientist checked the" in report
        assert clicks <= MOST_CLICKS
        expect(page.locator(".caveats")).to_have_count(0)
