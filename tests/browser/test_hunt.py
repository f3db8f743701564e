import json

from playwright.sync_api import expect

from gameserver.game.hunt.drawn import drawn_patch
from gameserver.game.models import Frame, Patch, Stage
from gameserver.questions.models import THICK, Question
from tests.browser.conftest import PHONE, STILL
from tests.factories import make_user, work
from tests.hunt.hunting import make_fields, make_hunter, make_thick_slide, right_taps
from vision.patches import SIDE

SMALLEST = PHONE | {"viewport": {"width": 320, "height": 454}}


def tap(page, places):
    expect(page.locator(".game")).to_have_attribute("data-phase", "playing")
    box = page.locator(".lens .patch").bounding_box()
    for x, y in places:
        scale = box["width"] / SIDE
        page.mouse.click(box["x"] + (x + 0.5) * scale, box["y"] + (y + 0.5) * scale)


def go_on(page):
    page.locator('.bank[aria-disabled="false"]').click()


def open_patches(page, mode):
    expect(page.locator(".game")).to_have_attribute("data-phase", "playing")
    frame = Frame.objects.filter(mode=mode, stage=Stage.OPEN).earliest("pk")
    return list(frame.patches.all())


def parasites_on(number):
    return [(t["x"], t["y"]) for t in drawn_patch(number)["things"] if t["kind"] == "parasite"]


def test_a_stranger_is_taught_and_plays_a_round_on_the_smallest_phone(open_page, serious_faults):
    page = open_page(device=SMALLEST, locale="fr", **STILL)
    page.add_init_script("Math.random = () => 0")
    page.goto("/hunt/")
    page.get_by_role("button", name="Essayer une manche").click()
    for number in range(12):
        expect(page.locator(".trail .done")).to_have_count(number if number < 4 else number - 4)
        tap(page, parasites_on(number))
        expect(page.locator(".lens .mark.found")).to_have_count(len(parasites_on(number)))
        if number == 2:
            expect(page.locator(".lens .patch")).to_be_in_viewport(ratio=0.99)
            expect(page.locator(".bank")).to_be_in_viewport(ratio=0.99)
            assert serious_faults(page) == []
        go_on(page)

    expect(page.locator(".stars .earned")).to_have_count(3)
    expect(page.get_by_role("link", name="S’inscrire pour chasser")).to_be_visible()


def test_a_newcomer_passes_the_gate_and_their_taps_reach_a_slide_despite_a_lost_signal(open_page):
    make_fields()
    Question.objects.filter(pk=THICK).update(gate_infected=1, gate_healthy=1)
    slide, user = make_thick_slide(), make_user()
    page = open_page(user, PHONE, **STILL)
    page.add_init_script(f"localStorage.setItem('ringhunt:{user.pk}:hunt-taught', 'yes')")
    page.goto("/hunt/")
    page.get_by_role("button", name="Start hunting").click()
    page.get_by_role("button", name="Start", exact=True).click()
    for _ in range(2):
        tap(page, right_taps(*open_patches(page, "gate")))
        go_on(page)
        expect(page.get_by_text("A clean patch!")).to_be_visible()
        go_on(page)
    page.get_by_role("button", name="Start hunting").click()

    patches = open_patches(page, "play")
    for place, patch in enumerate(patches):
        tap(page, right_taps(patch, slide.truth))
        if place == 2:
            page.reload()
            page.get_by_role("button", name="Start hunting").click()
            expect(page.locator(".trail .done")).to_have_count(2)
        page.context.set_offline(patch == patches[-1])
        go_on(page)
    expect(page.get_by_text("Your taps are safe on this device")).to_be_visible()
    page.context.set_offline(False)

    expect(page.locator(".stars .earned")).to_have_count(3)
    work()
    stored = Patch.objects.filter(frame=patches[0].frame).order_by("pk")
    assert [each.taps for each in stored] == [right_taps(each, slide.truth) for each in patches]
    assert slide.diagnoses.filter(infected_votes=1, informative_votes=1).exists()


def test_a_patch_is_zoomed_by_keys_and_fingers_and_must_be_seen_whole(open_page):
    make_fields()
    page = open_page(make_hunter(), PHONE, **STILL)
    page.goto("/hunt/")
    page.get_by_role("button", name="Start hunting").click()
    tap(page, [])
    patch, marks = page.locator(".lens .patch"), page.locator(".lens .mark")
    width, browser = patch.bounding_box()["width"], page.context.new_cdp_session(page)

    for key in ("+", "ArrowRight", "Space"):
        page.keyboard.press(key)
    assert patch.bounding_box()["width"] > 1.5 * width
    saved = page.evaluate("Object.entries(localStorage).find(([key]) => key.includes('frame'))[1]")
    assert json.loads(saved)["answers"][0] == [[232, 224]]
    page.keyboard.press("0")
    for kind, apart in (("touchStart", 30), ("touchMove", 45), ("touchMove", 60), ("touchEnd", 0)):
        fingers = [{"x": 195 + side * apart, "y": 400, "id": side + 1} for side in (-1, 1) if apart]
        browser.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert patch.bounding_box()["width"] > 1.8 * width
    expect(marks).to_have_count(1)
    expect(marks).to_have_css("border-top-style", "solid")

    browser.send("Emulation.setPageScaleFactor", {"pageScaleFactor": 2})
    page.keyboard.press("n")
    expect(page.get_by_text("See the rest")).to_be_visible()
    page.keyboard.press("n")
    expect(page.locator(".trail .done")).to_have_count(1)
