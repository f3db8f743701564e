import pytest
from django.utils import timezone

from gameserver.reports.models import Panel, Recheck
from tests.factories import client_for
from tests.quality.staff import NEGATIVE, Staff, post, read, words
from tests.reports.lab import POSITIVE, api

pytestmark = pytest.mark.django_db

VIVAX = ["vivax"]


def assign(lab, slides, **form):
    form = {
        "name": "First",
        "due_on": timezone.localdate(),
        "reports": [slide.reports.last().pk for slide in slides],
        "readers": [lab.colleague_user.pk, lab.third.pk],
    } | form
    return post(lab.head, f"{lab.home}panels/new/", **form)


def record_of(lab, reader):
    return f"{lab.home}panels/{Panel.objects.get().pk}/{reader.pk}/"


def test_a_reader_is_scored_against_the_levels_and_goes_through_their_misses():
    lab = Staff()
    positives = [lab.tallied(species=VIVAX, patient_reference="PATIENT") for _ in range(10)]
    negatives = [lab.tallied(NEGATIVE, patient_reference="PATIENT") for _ in range(5)]
    assign(lab, positives + negatives)
    # 155 against 208 is the answer, so 193 is within 25% and 194 is not.
    readings = [(NEGATIVE, []), (POSITIVE, ["vivax", "ovale"])]
    readings += [(POSITIVE | {"parasites": n}, VIVAX) for n in (193, 194, 194, 194, 155, 155)]
    readings += [(POSITIVE, VIVAX)] * 2 + [(NEGATIVE, [])] * 5

    for slide, reading in zip(positives + negatives, readings, strict=True):
        read(slide.rechecks.get(reader=lab.third), *reading)

    text = words(client_for(lab.third).get(record_of(lab, lab.third)))
    assert "93% 14 of 15; 68–100% 80% 8 of 10; 44–98% 60% 6 of 10; 26–88%" in text
    assert "Meets the marks for WHO level 2." in text
    assert "anywhere from 1 to 4" in text
    assert "not WHO's certification" in text
    assert text.count("Report Parasites detected") == 5
    assert "PATIENT" not in text
    assert "G-1" not in text
    assert "level 2" in lab.head.get(record_of(lab, lab.third)).text
    assert lab.owner.get(record_of(lab, lab.third)).status_code == 403
    assert not Recheck.objects.exclude(ruling="").exists()


def test_the_slides_stay_hidden_until_the_whole_panel_is_read_and_a_small_one_gives_no_level():
    lab = Staff()
    slides = [lab.tallied(accession=f"SECRET-{n}") for n in range(2)]
    assign(lab, slides)
    first, last = lab.colleague_user.rechecks.order_by("place")

    read(first)

    assert lab.colleague.get(api(first.slide)).status_code == 404
    pages = [
        "/slides/",
        f"{lab.home}quality/",
        f"/rechecks/{first.pk}/",
        "/slides/scan/?q=secret-0",
    ]
    for address in [*pages, record_of(lab, lab.colleague_user)]:
        text = lab.colleague.get(address, follow=True).text
        assert "SECRET" not in text, address
        assert "Detection" not in text, address

    read(last)

    text = lab.colleague.get(f"/rechecks/{last.pk}/", follow=True).text
    assert "too small to tell" in text
    assert "Meets" not in text
    assert lab.colleague.get(api(first.slide)).status_code == 200


def test_a_panel_takes_only_clear_reports_that_stand_and_is_made_once():
    lab = Staff()
    good, short = lab.tallied(), lab.tallied({"parasites": 0, "fields": 40})
    outdated, doubted = lab.tallied(NEGATIVE), lab.tallied(NEGATIVE)
    lab.tally(outdated, **POSITIVE)
    read(lab.send(doubted))

    for slide in (short, outdated, doubted, Staff().tallied()):
        assert "Select a valid choice" in assign(lab, [good, slide]).text
    assert "Select a valid choice" in assign(lab, [good], readers=[lab.head_user.pk]).text
    assert "has passed" in assign(lab, [good], due_on="2020-01-01").text
    assert assign(lab, [good]).status_code == 302
    assert "already due" in assign(lab, [good]).text
    assert Panel.objects.get().rechecks.count() == 2


def test_the_head_withdraws_only_an_unfinished_panel():
    lab = Staff()
    slide = lab.tallied()
    address = assign(lab, [slide]).url
    done = read(lab.third.rechecks.get())

    for reader in (lab.third, lab.colleague_user):
        post(lab.head, address, withdraw=reader.pk)

    assert Recheck.objects.get() == done
    assert lab.colleague.get(api(slide)).status_code == 200
