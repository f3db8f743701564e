import numpy as np
import pytest
from django.utils import timezone

from gameserver.reports.models import Recheck, Ruling, Sampling
from gameserver.reports.quality import sampling
from gameserver.reports.quality.answers import Answer, compare
from tests.factories import work
from tests.quality.staff import NEGATIVE, Staff, commit, post, read, save_tally, words
from tests.reports.lab import POSITIVE, api

pytestmark = pytest.mark.django_db

HALF = {"parasites": 70, "white_cells": 500}
VIVAX, OVALE = ["vivax"], ["ovale"]


@pytest.mark.parametrize(
    ("second", "third", "ruling"),
    [
        (({"parasites": 140, "white_cells": 200}, VIVAX), None, Ruling.AGREED),
        ((POSITIVE, []), None, Ruling.AGREED),
        ((NEGATIVE, []), (HALF, OVALE), Ruling.UPHELD),
        ((NEGATIVE, []), (NEGATIVE, []), Ruling.OVERRULED),
        ((HALF, VIVAX), (HALF, VIVAX), Ruling.OVERRULED),
        ((POSITIVE, OVALE), (POSITIVE, VIVAX), Ruling.UPHELD),
        ((POSITIVE, OVALE), (POSITIVE, []), Ruling.UNSETTLED),
    ],
)
def test_a_third_reader_decides_the_points_on_which_two_differ(second, third, ruling):
    lab = Staff()
    slide = lab.tallied(species=VIVAX)
    before = lab.get(slide, "export.json")["reports"]

    recheck = read(lab.send(slide), *second)
    if third:
        assert (recheck.ruling, recheck.third.reader) == (Ruling.DISPUTED, lab.third)
        read(recheck.third, *third)

    recheck.refresh_from_db()
    assert recheck.ruling == ruling
    assert slide.rechecks.count() == 1 + bool(third)
    assert lab.get(slide, "export.json")["reports"] == before
    assert slide.tallies.count() == 1
    is_doubted = ruling in (Ruling.OVERRULED, Ruling.UNSETTLED)
    assert ("second reading differs" in lab.page(slide, "sign/")) == is_doubted
    assert (str(ruling.label) in lab.owner.get("/slides/").text) == is_doubted


def test_an_amendment_ends_the_prompt_and_the_return_counts_the_slide_once():
    lab = Staff()
    slide = lab.tallied(NEGATIVE)
    read(read(lab.send(slide)).third)
    assert "Amend the report" in lab.page(slide, "rechecks/")

    lab.tally(slide, **POSITIVE)
    assert lab.sign(slide, reason="Second reading").status_code == 201

    assert "second reading differs" not in lab.page(slide)
    monthly = lab.owner.get(f"/api/v1{lab.home}returns/{timezone.localdate():%Y-%m}/").json()
    assert (monthly["tested"], monthly["positive"]) == (1, 1)


def test_counts_of_one_density_differ_on_under_a_tenth_of_pairs():
    rng = np.random.default_rng(0)

    def share_that_differ(*densities):
        def count(per_ul, blood):
            return Answer(True, [], int(rng.poisson(per_ul * blood)), blood)

        pairs = (map(count, densities, (200 / 8000, 500 / 8000)) for _ in range(2000))
        return np.mean([compare(*pair).density is False for pair in pairs])

    assert 0.05 < share_that_differ(5000, 5000) < 0.11
    assert share_that_differ(5000, 2500) > 0.99
    assert compare(Answer(True, [], 1, 0.25), Answer(True, [], 50, 0.25)).density  # 4 and 200/µL.


def test_only_a_head_sends_a_signed_slide_once_to_someone_new_to_it():
    lab = Staff()
    slide, unsigned = lab.tallied(), lab.glass()

    def send(client, target, reader):
        return post(client, f"/slides/{target.pk}/rechecks/", reader=reader.pk)

    assert send(lab.owner, slide, lab.third).status_code == 403
    assert "Only a signed slide" in send(lab.head, unsigned, lab.third).text
    for reader in (lab.user, lab.head_user):
        assert "Select a valid choice" in send(lab.head, slide, reader).text
    recheck = lab.send(slide)
    assert "already been sent" in send(lab.head, slide, lab.third).text
    assert Recheck.objects.get() == recheck

    post(lab.head, f"{lab.home}rechecks/{recheck.pk}/cancel/")
    assert lab.colleague.get(api(slide)).status_code == 200
    assert lab.send(slide, lab.third)


def test_a_committed_reading_never_changes():
    lab = Staff()
    recheck = read(lab.send(lab.tallied(species=VIVAX)), species=VIVAX)

    assert save_tally(recheck, NEGATIVE).json()["code"] == "not_open"
    assert commit(recheck, OVALE).status_code == 302
    post(lab.head, f"{lab.home}rechecks/{recheck.pk}/cancel/")

    again = Recheck.objects.get()
    assert (again.species, again.counted.parasites) == (VIVAX, POSITIVE["parasites"])


def test_an_impossible_short_or_changed_count_is_not_committed():
    lab = Staff()
    recheck = lab.send(lab.tallied())
    assert list(save_tally(recheck, {"parasites": 4}).json()) == ["white_cells"]
    save_tally(recheck, {"parasites": 0, "fields": 40})
    assert "Too little is read" in commit(recheck).text
    seen = lab.colleague.get(f"/rechecks/{recheck.pk}/commit/").context["form"]["version"].value()
    save_tally(recheck, POSITIVE)
    assert "Changed in another tab" in commit(recheck, version=seen).text
    assert Recheck.objects.get().committed_at is None


def test_deleting_the_slide_erases_its_readings_and_leaving_the_clinic_shuts_them():
    lab = Staff()
    gone, kept = lab.tallied(), lab.tallied()
    read(lab.send(gone), NEGATIVE)
    recheck = lab.send(kept)

    assert lab.owner.delete(api(gone)).status_code == 204
    post(lab.head, f"{lab.home}staff/{lab.colleague_user.pk}/", remove="yes")

    assert Recheck.objects.get() == recheck
    assert save_tally(Recheck.objects.get(), POSITIVE).status_code == 403


def test_the_head_sees_agreement_by_reader_and_month_with_intervals():
    lab = Staff()
    for _ in range(3):
        read(lab.send(lab.tallied()))
    read(read(lab.send(lab.tallied()), NEGATIVE).third)

    text = words(lab.head.get(f"{lab.home}quality/"))

    figures = "75% 3 of 4; 19–100% – 100% 3 of 3; 29–100%"
    assert f"{lab.user.nickname} {figures} 0" in text
    assert f"{lab.colleague_user.nickname} {figures} 1" in text
    assert f"{timezone.localdate():%B %Y} {figures}" in text
    assert "Agreement" not in lab.owner.get(f"{lab.home}quality/").text


def test_a_monthly_sample_is_five_negatives_and_the_five_weakest_and_is_drawn_once():
    lab = Staff()
    when = {"collected_at": f"{sampling.last_month()}T12:00"}
    for _ in range(7):
        lab.tallied(NEGATIVE, **when)
    counts = [{"parasites": n, "white_cells": 500} for n in (2, 3, 5, 9, 300, 400, 900)]
    positives = [lab.tallied(each, **when).pk for each in counts]
    lab.tallied(NEGATIVE)

    post(lab.head, f"{lab.home}quality/sample/", monthly="on")
    work()
    post(lab.head, f"{lab.home}quality/sample/", month="last")

    sent = Recheck.objects.filter(slide__collected_at__isnull=False)
    assert Recheck.objects.count() == sent.count() == 10
    assert {each.slide_id for each in sent} & set(positives) == set(positives[:5])
    assert not sent.filter(reader=lab.user).exists()
    assert sent.filter(reader=lab.third).count() in (3, 4)
    assert Sampling.objects.get().drawn_for == sampling.last_month()
    assert not sampling.clinics_due()
