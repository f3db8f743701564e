from dataclasses import replace

import pytest

from gameserver.cells.models import QueuedCell
from gameserver.game.fair_play.sanctions import withdraw_votes
from gameserver.reports.content.results import Result
from gameserver.reports.review.standing import contradicts
from tests.factories import configure, crop_file, make_admin, work
from tests.reports.lab import api, cells_of, crowd_reads


def test_a_signed_report_is_frozen(lab):
    slide = lab.signed(2, 18, accession="OLD")
    signed = lab.get(slide, "reports/1/")

    lab.owner.patch(api(slide), {"accession": "NEW", "red_cell_count": 2})
    lab.review(slide, {cells_of(slide, infected=False)[0]: True})
    configure(severe_percent=50)

    assert lab.get(slide, "reports/1/") | {"standing": "current", "notice": ""} == signed
    assert (signed["status"], signed["specimen"]["accession"]) == ("final", "OLD")
    assert "changed since it was signed" in lab.page(slide)


def test_an_amendment_needs_a_reason_and_keeps_the_first_version(lab):
    slide = lab.signed(2, 18)
    assert lab.sign(slide, species=["vivax"]).json()["code"] == "reason_required"

    sent = {"outcome": "detected", "species": ["vivax"], "reason": "Species added"}
    assert lab.outsider.post(api(slide, "reports/"), sent).status_code == 404
    assert lab.colleague.post(api(slide, "reports/"), sent).status_code == 201

    reports = [(r["status"], r["species"], r["signer"]) for r in lab.get(slide, "reports/")]
    assert reports == [
        ("final", [], lab.user.username),
        ("amended", ["vivax"], lab.colleague_user.username),
    ]
    assert "Version 2 replaces this report" in lab.page(slide, "reports/1/")
    assert "Species added" in lab.page(slide, "reports/2/")


def test_signing_twice_makes_one_report(lab):
    slide = lab.signed(2, 18)
    assert lab.sign(slide).json()["version"] == 1


def test_signing_takes_the_slide_from_the_players_and_a_refusal_does_not(lab):
    slide = lab.slide(1, 20)
    assert lab.sign(slide).json()["code"] == "nothing_read"
    lab.review(slide, {cells_of(slide, infected=True)[0]: True})
    assert lab.sign(slide, outcome="none_seen").json()["code"] == "result_changed"
    assert QueuedCell.objects.count() == 20

    caveats = [caveat["code"] for caveat in lab.sign(slide).json()["caveats"]]

    assert caveats == ["few_cells", "unreviewed_suspects"]
    assert not QueuedCell.objects.exists()


def test_a_species_needs_a_confirmed_parasite(lab):
    slide = lab.slide()
    lab.review(slide)
    assert lab.sign(slide, species=["vivax"]).json()["code"] == "nothing_confirmed"


def test_the_page_shows_the_new_result_when_it_changed_under_the_signer(lab):
    slide = lab.slide(2, 18)
    lab.review(slide)
    seen = {"outcome": "detected", "confirmed": 1, "comment": "Typed with care"}

    page = lab.owner.post(f"/slides/{slide.pk}/sign/", seen, format="multipart").text

    assert "The result has changed since you saw it" in page
    assert 'name="confirmed" value="2"' in page
    assert "Typed with care" in page
    assert not slide.reports.exists()


@pytest.mark.parametrize(
    ("seen", "severe", "status"), [(9.5, 2, 201), (8, 2, 409), (12, 2, 409), (9.5, 9.8, 409)]
)
def test_a_count_that_moved_far_or_became_severe_is_shown_before_signing(lab, seen, severe, status):
    configure(severe_percent=severe)
    slide = lab.slide(2, 18)
    lab.review(slide)

    assert 'name="percent" value="10.0"' in lab.page(slide, "sign/")
    assert lab.sign(slide, percent=seen).status_code == status


def test_a_parasite_found_later_contradicts_the_report_until_it_is_amended(lab):
    slide, urgent = lab.signed(0, 20), lab.slide(is_urgent=True)

    def worklist():
        work()
        rows = lab.owner.get("/api/v1/slides/").json()["results"]
        return [(row["id"], row["report_state"]) for row in rows]

    lab.review(slide, {min(slide.truth): True})
    assert worklist() == [(slide.pk, "contradicted"), (urgent.pk, "unsigned")]
    assert "contradicts the signed report" in lab.page(slide)
    assert "Later evidence contradicts" in lab.page(slide, "reports/1/")

    lab.sign(slide, reason="A ring was found")
    assert worklist() == [(urgent.pk, "unsigned"), (slide.pk, "signed")]


def test_a_report_signed_during_cutting_is_contradicted_while_the_slide_is_still_read(lab):
    slide = lab.slide(0, 20)
    first, second = list(slide.truth)[:2]
    lab.review(slide, {first: False})
    lab.add(slide, crop_file(seed=99))
    assert lab.sign(slide).status_code == 201
    work()

    lab.review(slide, {second: True})
    work()

    shown = lab.get(slide)
    assert (shown["phase"], shown["report_state"]) == ("reading", "contradicted")


def test_withdrawn_votes_contradict_a_report_that_rested_on_them(lab, library):
    slide = lab.slide(4, 10)
    players = crowd_reads(slide, players=3)
    assert lab.sign(slide).json()["result"]["outcome"] == "suspected"

    admin = make_admin()
    for player in players:
        withdraw_votes(admin, player)
    work()

    assert lab.get(slide)["report_state"] == "contradicted"


_CLEAN = Result("none_seen", 1000, 1000, 24, 0, 0, 1000, 2.0, None, upper_percent=0.3)
_FEW = replace(_CLEAN, outcome="too_few")
_FOUND = replace(
    _CLEAN, outcome="detected", infected=10, percent=1, percent_low=0.5, percent_high=1.8
)
_LEAST = replace(_FOUND, is_minimum=True, percent_low=None, percent_high=None)


@pytest.mark.parametrize(
    ("signed", "now", "misleads"),
    [
        (_CLEAN, _FOUND, True),
        (_CLEAN, _FEW, True),
        (_FEW, _CLEAN, False),
        (_FOUND, replace(_FOUND, percent=1.7), False),
        (_FOUND, replace(_FOUND, percent=1.9), True),
        (_FOUND, replace(_FOUND, percent=0.4), True),
        (_FOUND, replace(_FOUND, outcome="suspected"), True),
        (replace(_FOUND, outcome="suspected"), _FOUND, False),
        (_LEAST, replace(_FOUND, infected=40, percent=4), False),
        (_LEAST, replace(_LEAST, infected=9), True),
    ],
)
def test_a_report_is_contradicted_only_if_it_would_mislead(signed, now, misleads):
    assert contradicts(now, signed) == misleads
