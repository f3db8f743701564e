"""The clinic's scripts: uploading, reviewing and marking, on a connection that may drop."""

import pytest
from playwright.sync_api import expect

from gameserver.diagnosis.models import Reading
from gameserver.slides.models import Slide
from tests.browser.conftest import PHONE, STILL
from tests.factories import crop_png, work
from tests.reports.lab import Lab, field_file
from tests.slides.photographs import overlook

pytestmark = pytest.mark.once
PATIENT = {"timeout": 30_000}


@pytest.fixture
def lab(transactional_db):
    return Lab()


def chosen(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def lose_the_answer(route):
    route.fetch()
    route.abort()


def test_an_upload_whose_answers_are_lost_adds_nothing_twice(lab, open_page):
    page = open_page(lab.user)
    page.goto("/slides/new/")
    page.fill("#id_accession", "A-1")
    page.click("#send")
    page.get_by_text("Choose the slide's images first").wait_for()
    crops = [chosen(f"{seed}.png", crop_png(seed=seed)) for seed in range(3)]
    page.set_input_files("#files", [*crops, chosen("notes.txt", b"Not an image")])
    page.fill("#id_collected_at", "2999-01-01T10:00")
    page.click("#send")
    page.get_by_text("is in the future").wait_for()
    page.fill("#id_collected_at", "2024-01-01T10:00")

    page.route("**/api/v1/slides/", lose_the_answer, times=1)
    page.route("**/files/", lose_the_answer, times=1)
    page.click("#send")
    page.get_by_text("Finding the red cells").wait_for()
    work()

    page.locator("#problems").get_by_text("notes.txt").wait_for()
    expect(page.locator("#suspects li")).to_have_count(3, **PATIENT)
    assert Slide.objects.get().uploads.count() == 4


def test_a_dropped_folder_gives_every_file_in_it_and_below(lab, open_page, tmp_path):
    (tmp_path / "below").mkdir()
    (tmp_path / "below" / "deep.png").write_bytes(b"deep")
    for number in range(120):  # A browser lists a hundred at a time.
        (tmp_path / f"{number}.png").write_bytes(b"shallow")
    page = open_page(lab.user)
    page.goto("/slides/new/")

    devtools = page.context.new_cdp_session(page)
    folder = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 300, "data": folder})

    expect(page.locator("#chosen-count")).to_have_text("121 files", **PATIENT)
    names = page.locator(".files li > :first-child").all_text_contents()
    assert names == [*(f"{number}.png" for number in range(120)), "deep.png"]


def test_dropped_files_and_corrected_details_survive_a_failed_upload(lab, open_page):
    def refuse_after_all(route):
        route.fetch()
        route.fulfill(status=403, json={})

    page = open_page(lab.user)
    page.goto("/slides/new/")
    page.evaluate(
        """bytes => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped.png"));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        list(crop_png()),
    )
    page.fill("#id_accession", "MISTYPED")
    page.check("#id_is_urgent")
    page.route("**/api/v1/slides/", refuse_after_all, times=1)
    page.click("#send")
    page.get_by_text("You are signed out").wait_for()

    page.fill("#id_accession", "A-2")
    page.uncheck("#id_is_urgent")
    page.get_by_role("button", name="Try again").click()
    page.locator("#result").wait_for()

    slide = Slide.objects.get()
    assert (slide.accession, slide.is_urgent) == ("A-2", False)
    assert slide.uploads.get().name == "dropped.png"


def test_taps_made_without_a_connection_are_saved_before_signing_is_offered(lab, open_page):
    slide = lab.slide(2, 10)
    page = open_page(lab.user, PHONE)
    page.goto(f"/slides/{slide.pk}/review/")
    picks = page.locator(".pick")
    picks.nth(0).tap()
    page.locator("#estimate").get_by_text("Parasites detected").wait_for()

    page.context.set_offline(True)
    for place in (1, 2, 2):
        picks.nth(place).tap()
    page.locator(".pick").last.scroll_into_view_if_needed()
    page.get_by_role("button", name="Reject the other 9").tap()
    page.get_by_text("Not saved").wait_for()
    expect(page.get_by_role("link", name="Sign the report")).to_be_hidden()
    page.context.set_offline(False)

    page.get_by_role("link", name="Sign the report").wait_for()
    assert "Every cell has been reviewed" in page.inner_text("#estimate")
    assert dict(slide.diagnoses.values_list("cell", "cell__reference")) == slide.truth


def test_a_parasite_is_marked_where_the_zoomed_field_was_clicked(lab, open_page):
    slide = lab.upload(field_file())
    missed = overlook(slide, slide.cells.get(x__range=(220, 260), y__range=(160, 200)))
    page = open_page(lab.user)
    page.goto(f"/slides/{slide.pk}/")
    page.get_by_role("link", name="Field 1").click()
    page.get_by_role("button", name="Zoom in").click()
    scale = page.locator(".canvas").bounding_box()["width"] / 480

    page.click("#mark")
    page.click(".canvas", position={"x": 240 * scale, "y": 420 * scale})
    page.get_by_text("There is no red cell at that point").wait_for()
    page.click("#mark")
    page.click(".canvas", position={"x": missed.x * scale, "y": missed.y * scale})
    page.locator("#rings .confirmed").wait_for()

    marked = slide.cells.get(is_marked=True)
    assert (marked.x, marked.y) == pytest.approx((missed.x, missed.y), abs=3)
    page.reload()
    page.get_by_role("button", name="Undo this mark").click()
    page.locator("#rings .confirmed").wait_for(state="detached")
    assert (lab.get(slide)["result"]["confirmed"], slide.cells.count()) == (0, 34)


def test_a_parasite_is_marked_by_keyboard_alone(lab, open_page):
    slide = lab.upload(field_file())
    missed = overlook(slide, slide.cells.get(x__range=(220, 260), y__range=(160, 200)))
    page = open_page(lab.user)
    page.goto(f"/slides/{slide.pk}/fields/{slide.images.get().pk}/")
    page.press("#mark", "Enter")
    for key in ["Shift+ArrowDown", "Shift+ArrowUp", "ArrowLeft"]:
        page.keyboard.press(key)
    expect(page.locator("#sight")).to_have_css("opacity", "1")
    expect(page.locator("#sight")).to_be_in_viewport()

    page.keyboard.press("Enter")
    page.locator("#rings .confirmed").wait_for()

    marked = slide.cells.get(is_marked=True)
    assert (marked.x, marked.y) == pytest.approx((missed.x, missed.y), abs=3)


@pytest.mark.parametrize(("width", "height"), [(360, 560), (568, 270), (1280, 720)])
def test_no_cell_is_rejected_before_it_has_been_on_the_screen(lab, open_page, width, height):
    slide = lab.slide(0, 24)
    page = open_page(lab.user, {"viewport": {"width": width, "height": height}})
    page.goto(f"/slides/{slide.pk}/review/")
    button, presses = page.locator("#reject-rest"), 0
    expect(button).to_be_enabled()
    settled = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"

    page.evaluate(settled)
    while "more" in button.inner_text():
        assert presses < 24
        page.keyboard.press("r")
        page.evaluate(settled)
        presses += 1
        expect(page.locator('[data-state="healthy"]')).to_have_count(0)
    button.click()

    expect(page.locator('[data-state="healthy"]')).to_have_count(24)
    assert (presses == 0) == (width == 1280)


def test_the_rest_cannot_be_judged_before_the_script_has_come(lab, open_page):
    slide, page = lab.slide(0, 3), open_page(lab.user)
    page.route("**/clinic/review*.js", lambda route: route.abort())
    page.goto(f"/slides/{slide.pk}/review/")

    expect(page.locator(".the-rest button:disabled")).to_have_count(2)


def test_cells_whose_tiles_have_not_come_cannot_be_rejected_together(lab, open_page):
    slide, page = lab.slide(0, 3), open_page(lab.user)
    page.route("**/tile/", lambda route: route.abort())
    page.goto(f"/slides/{slide.pk}/review/")
    expect(page.locator("#board [aria-busy]")).to_have_count(3)
    expect(page.locator("#reject-rest")).to_be_disabled()

    page.unroute("**/tile/")

    expect(page.locator("#reject-rest")).to_be_enabled(timeout=30_000)


def test_the_pages_fit_a_phone_and_have_no_serious_accessibility_fault(
    lab, open_page, serious_faults
):
    lab.signed(2, 4, patient_reference="P-1")
    slide = lab.upload(field_file(), patient_reference="P-1", accession="A" * 64, is_urgent=True)
    cell = slide.cells.first()
    lab.review(slide, {cell.pk: True})
    lab.sign(slide)
    own = ["", "review/", "sign/", "reports/1/", "cells/", f"cells/{cell.pk}/"]
    urls = [f"/slides/{slide.pk}/{page}" for page in [*own, f"fields/{cell.image_id}/"]]
    page = open_page(lab.user, PHONE, **STILL)

    for url in ["/slides/", "/slides/new/", f"/clinics/{lab.clinic.pk}/", *urls]:
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, url
        assert not serious_faults(page), url
    page.goto("/slides/new/")
    assert page.get_by_text("Take a photograph").is_visible()


def test_a_board_that_was_waited_for_opens_whole_on_a_wide_screen(lab, open_page):
    slide, page = lab.slide(0, 24), open_page(lab.user)
    reading = Reading.objects.filter(slide=slide)
    reading.update(needs_scores=True)
    page.goto(f"/slides/{slide.pk}/review/")
    expect(page.locator("#ranking")).to_be_visible()

    reading.update(needs_scores=False)

    expect(page.locator("#reject-rest")).to_have_text("Reject all 24", timeout=30_000)
    expect(page.locator(".suspect .pick").last).to_be_in_viewport(ratio=0.9)
