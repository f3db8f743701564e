"""A reviewer stages parasites: by key, by touch, beside a colleague and on a bad connection."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import PHONE
from tests.browser.test_clinic_pages import PATIENT, lose_the_answer
from tests.reports.lab import Lab
from tests.stages.making import confirmed, listed, stage

pytestmark = pytest.mark.once
_API = "**/api/v1/slides/*/stages/"


@pytest.fixture
def lab(transactional_db):
    return Lab()


def opened(page, slide):
    page.goto(f"/slides/{slide.pk}/stages/")
    expect(page.locator("#bench [aria-busy]")).to_have_count(0, **PATIENT)
    return page


def stages_of(lab, slide):
    return [row["stage"] for row in listed(lab, slide).values()]


def test_one_key_sets_a_stage_and_another_takes_it_back(lab, open_page, serious_faults):
    slide, _ = confirmed(lab)
    page = opened(open_page(lab.user), slide)

    for key in ("1", "3", "u", "4", "2", "ArrowLeft", "ArrowLeft", "3"):
        page.keyboard.press(key)

    expect(page.locator(".staging.done")).to_be_visible(**PATIENT)
    assert stages_of(lab, slide) == ["schizont", "gametocyte", "trophozoite"]
    expect(page.locator("#summary")).to_contain_text("Asexual forms: 2")
    assert not serious_faults(page)


def test_a_double_click_stages_one_parasite_and_a_lost_answer_is_sent_again(lab, open_page):
    slide, _ = confirmed(lab)
    page = opened(open_page(lab.user, PHONE), slide)
    page.route(_API, lose_the_answer, times=1)

    page.get_by_role("button", name="Ring").dblclick()
    expect(page.locator("#saving")).to_contain_text("Not saved", **PATIENT)
    page.get_by_role("button", name="Schizont").tap()

    expect(page.locator("#saving")).to_have_text("Saved", **PATIENT)
    assert stages_of(lab, slide) == ["ring", "schizont", None]


def test_a_colleagues_changes_stand_until_the_reviewer_overrules_them(lab, open_page):
    slide, (first, second, _) = confirmed(lab)
    page = open_page(lab.colleague_user)
    page.route(lambda url: "page=" in url, lambda route: route.abort())
    opened(page, slide)
    stage(lab, slide, {first: "gametocyte"})
    lab.review(slide, {second: False})

    for _ in range(3):
        page.keyboard.press("1")

    expect(page.locator("#board .contested")).to_have_count(2, **PATIENT)
    expect(page.locator("#contested")).to_contain_text(f"Gametocyte, by {lab.user.nickname}")
    expect(page.locator("#saving")).to_be_empty()
    assert stages_of(lab, slide) == ["gametocyte", "ring"]
    page.get_by_role("button", name="Use mine instead").click()
    expect(page.locator(".staging.done")).to_be_visible(**PATIENT)
    assert stages_of(lab, slide) == ["ring", "ring"]
