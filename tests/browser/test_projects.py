import re
import zipfile

import pytest
from playwright.sync_api import expect

from gameserver.consensus.models import Consensus
from gameserver.questions.models import Choice, Project
from tests.browser.conftest import STILL
from tests.browser.player import Seat
from tests.factories import configure, make_admin, make_user, work
from tests.projects.makers import (
    CLASSES,
    make_owner,
    make_project,
    play_all,
    png,
    qualified,
    true_answers,
)

pytestmark = pytest.mark.once
SHORT_PHONE = {"viewport": {"width": 320, "height": 454}, "has_touch": True, "is_mobile": True}


def folder_of(tmp_path, name, counts):
    for label, count in counts.items():
        (tmp_path / name / label).mkdir(parents=True)
        for number in range(count):
            (tmp_path / name / label / f"{number}.png").write_bytes(png())
    return tmp_path / name


def send_folder(page, folder):
    with page.expect_response(lambda reply: reply.status == 202):
        page.set_input_files("#folder", folder)
    expect(page.locator("#reading")).to_contain_text("Reading")
    work()
    expect(page.locator("#reading")).to_be_hidden()


def test_an_owner_goes_from_nothing_to_an_open_project(open_page, serious_faults, tmp_path):
    page = open_page(make_owner(), **STILL)
    page.goto("/projects/new/")
    page.get_by_label("Title").fill("Colours")
    page.get_by_label("Question").fill("Which colour?")
    expect(page.get_by_label("Name of class 3")).to_be_hidden()
    for number, name in enumerate(CLASSES, 1):
        page.get_by_label(f"Name of class {number}", exact=True).fill(name)
    assert serious_faults(page) == []
    page.get_by_role("button", name="Next").dblclick()
    expect(page).to_have_url(re.compile("/examples/$"))

    send_folder(page, folder_of(tmp_path, "known", {"Red": 3, "green": 3, "bleu": 3}))
    assert serious_faults(page) == []
    page.get_by_role("group", name="bleu").get_by_role("button", name="blue").dblclick()
    expect(page.get_by_text("Too few", exact=True)).to_have_count(3)

    page.get_by_role("link", name="Next").click()
    page.route("**/api/v1/projects/*/pictures/", lambda route: route.abort(), times=1)
    send_folder(page, folder_of(tmp_path, "new", {"day 1": 4}))
    page.get_by_role("link", name="Next").click()
    assert serious_faults(page) == []
    page.get_by_role("link", name="Preview").click()
    page.locator(".game[data-phase=playing]").wait_for()
    page.get_by_role("link", name="Done").click()
    page.get_by_role("button", name="Open the project").click()

    project = Project.objects.get(title="Colours")
    expect(page.locator("#link")).to_have_value(re.compile(f"/join/{project.code}/$"))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert "unsettled/3.png" in zipfile.ZipFile(download.value.path()).namelist()


def test_a_player_passes_the_gate_and_labels_everything_by_keyboard(open_page, serious_faults):
    make_project(pictures=4, gate_length=6)
    user = make_user()
    page = open_page(user, **STILL)
    seat = Seat(page, user)
    page.goto("/")
    page.get_by_role("link", name="Which colour?").press("Enter")
    assert serious_faults(page) == []
    page.get_by_role("link", name="Start the training game").press("Enter")
    page.get_by_role("button", name="Start").press("Enter")

    for mode in ("gate", "play"):
        frame = seat.frame_in_play()
        for answer in true_answers(frame):
            page.keyboard.press(str(int(answer) + 1))
        assert serious_faults(page) == []
        page.keyboard.press("b")
        if mode == "gate":
            page.locator("#passed").get_by_role("link", name="Play").press("Enter")

    expect(page.get_by_text("No picture needs your answer")).to_be_visible()
    frame.refresh_from_db()
    assert (frame.answers, len(frame.slide_cells)) == (true_answers(frame), 4)


def test_brushes_on_a_short_phone_leave_no_picture_without_an_answer(open_page):
    classes = [Choice(name, "") for name in (*CLASSES, *(f"A long name {n}" for n in range(9)))]
    project = make_project(pictures=30)
    project.questions.update(classes=classes)
    configure(min_seconds_per_frame=0)
    user = qualified(project)
    page = open_page(user, SHORT_PHONE, **STILL)
    seat = Seat(page, user).sit(f"/play/{project.pk}/")

    page.get_by_role("button", name="A long name 8").tap()
    seat.cells.nth(0).tap()
    page.get_by_role("button", name="green").tap()
    page.get_by_role("button", name="The rest").tap()
    page.get_by_role("button", name="Undo").tap()
    assert list(seat.marks().values()) == ["11"] + [""] * 11
    seat.bank_button.tap()
    expect(page.get_by_text("Give each picture a class")).to_be_visible()
    page.reload()
    seat.wait("playing")
    page.get_by_role("button", name="The rest").tap()
    page.context.set_offline(True)
    seat.bank_button.tap()
    expect(page.get_by_text("No connection")).to_be_visible()
    with page.expect_response("**/answer/"):
        page.context.set_offline(False)

    assert seat.answered[0].answers == ["11"] + ["0"] * 11
    assert page.evaluate("document.documentElement.scrollHeight") <= 454


def test_two_people_settle_one_picture_and_the_second_is_told(open_page, serious_faults):
    project = make_project(pictures=1)
    play_all(qualified(project), project)
    play_all(qualified(project), project, lambda frame: ["1"] * len(frame.layout), most=1)
    pages = [open_page(user, **STILL) for user in (project.owner, make_admin())]
    for page in pages:
        page.goto(f"/projects/{project.pk}/")
        assert serious_faults(page) == []
        page.get_by_role("link", name="To settle").click()
    first, second = pages

    first.get_by_role("button", name="red", exact=True).dblclick()
    expect(first.get_by_role("button", name="red", pressed=True)).to_be_visible()
    assert serious_faults(first) == []
    second.get_by_role("button", name="blue").click()

    expect(second.get_by_role("alert")).to_contain_text("changed since you saw it")
    assert Consensus.objects.values_list("status", "label").get() == ("decided", 0)
