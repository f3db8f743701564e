import html
import re

import pytest

from gameserver.accounts.models import Duty
from tests.factories import client_for, make_clinician
from tests.reports.lab import POSITIVE, api
from tests.reports.test_exports import rows_of
from tests.reports.test_staff import send

MID_MARCH = "2024-03-15T10:00Z"


@pytest.fixture
def march(lab, settings):
    """Six slides of March in Nairobi, and two that do not count."""
    settings.TIME_ZONE = "Africa/Nairobi"

    def signed(counted, *species, collected_at=MID_MARCH, **details):
        slide = lab.glass(collected_at=collected_at, **details)
        lab.tally(slide, **counted)
        assert lab.sign(slide, species=species).status_code == 201
        return slide

    amended = signed(POSITIVE, "vivax", age=4.9, sex="male", collected_at="2024-02-29T21:30Z")
    lab.sign(amended, species=["falciparum"], reason="Read again")
    signed(POSITIVE, "vivax", "ovale", age=5, sex="female", place="=Kisumu")
    signed(POSITIVE, age=15, sex="female", is_pregnant=True)
    signed({"fields": 100}, age=14.9)
    signed({"fields": 40})
    lab.glass(collected_at=MID_MARCH, age=0)
    signed(POSITIVE, collected_at="2024-03-31T21:30Z")
    lab.owner.delete(api(signed(POSITIVE)))
    return f"/clinics/{lab.clinic.pk}/returns/2024-03/"


def test_the_return_agrees_with_a_count_by_hand_and_each_figure_links_to_its_slides(lab, march):
    figures = lab.owner.get(f"/api/v1{march}").json()

    totals = [figures[name] for name in ("tested", "positive", "inconclusive", "unsigned")]
    assert totals == [5, 3, 1, 1]
    species = {name: count for name, count in figures["by_species"].items() if count}
    assert species == {"falciparum": 1, "mixed": 1, "unknown": 1}
    ages = [(each["tested"], each["positive"]) for each in figures["by_age"].values()]
    assert ages == [(1, 1), (2, 1), (1, 1), (1, 0)]
    assert figures["by_sex"]["female"] == {"tested": 2, "positive": 2}
    assert figures["by_pregnancy"]["pregnant"] == {"tested": 1, "positive": 1}
    assert figures["turnaround_minutes"]["median"] >= 0
    rows = rows_of(lab.owner.get(f"/api/v1{march}figures.csv"))
    assert {row["figure"]: row["value"] for row in rows}["age_5_to_14_tested"] == "2"
    links = re.findall(r'href="([^"]*register/\?[^"]*)">(\d+)<', lab.owner.get(march).text)
    assert len(links) == 32
    for link, count in links:
        assert len(lab.owner.get(html.unescape(link)).context["page"]) == int(count)


def test_the_register_exports_what_its_filters_find(lab, march):
    address = f"/api/v1/clinics/{lab.clinic.pk}/register.csv?start=2024-03-01&end="

    (row,) = rows_of(lab.owner.get(f"{address}2024-03-31&q=kisumu"))

    assert (row["place"], row["species"], row["per_ul"]) == ("'=Kisumu", "vivax ovale", "5962")
    assert list(lab.owner.get(f"{address}2024-02-01").json()) == ["end"]


def test_the_return_downloads_for_dhis2_once_the_head_has_entered_its_ids(lab):
    lab.glass(collected_at=MID_MARCH)
    head, page = (
        client_for(make_clinician(lab.clinic, duty=Duty.HEAD)),
        f"/clinics/{lab.clinic.pk}/",
    )
    address = f"/api/v1{page}returns/2024-03/dhis2.json"
    ids = {"orgUnit": "Unit0000001", "tested": "Element0001", "unsigned": "Element0002.Combination"}
    assert lab.owner.get(address).json()["code"] == "no_dhis2_ids"
    assert "11 letters" in send(head, f"{page}dhis2/", **ids, positive="short").text
    assert "used above" in send(head, f"{page}dhis2/", **ids, positive="Element0001").text

    version = head.get(f"{page}dhis2/").context["form"].initial["version"]
    send(head, f"{page}dhis2/", **ids, version=version)

    assert lab.owner.get(address).json() == {
        "orgUnit": "Unit0000001",
        "period": "202403",
        "dataValues": [
            {"dataElement": "Element0001", "value": "0"},
            {"dataElement": "Element0002", "categoryOptionCombo": "Combination", "value": "1"},
        ],
    }


def test_a_scan_opens_its_slide_or_starts_one(lab):
    slide = lab.glass(accession="Ab-1")

    def scanned(client=lab.owner):
        return client.get("/slides/scan/?q=aB-1").url

    assert scanned() == f"/slides/{slide.pk}/"
    assert 'value="aB-1"' in lab.outsider.get(scanned(lab.outsider)).text
    lab.glass(accession="Ab-1")
    assert scanned() == "/slides/?q=aB-1"


@pytest.mark.parametrize(
    ("rapid_test", "counted", "is_warned"),
    [
        ("positive", {"fields": 100}, True),
        ("negative", POSITIVE, True),
        ("positive", POSITIVE, False),
    ],
)
def test_a_rapid_test_that_disagrees_is_pointed_out(lab, rapid_test, counted, is_warned):
    slide = lab.glass(rapid_test=rapid_test)
    assert lab.get(slide)["warnings"] == []
    lab.tally(slide, **counted)
    assert ("rapid_test_disagrees" in lab.page(slide, "sign/")) == is_warned


def test_the_patients_details_are_erased_with_the_slide(lab):
    given = {"age": 30, "sex": "female", "is_pregnant": True, "place": "A", "rapid_test": "invalid"}
    slide = lab.glass(**given)
    assert given.items() <= lab.get(slide).items()

    lab.owner.delete(api(slide))

    slide.refresh_from_db()
    assert not any(getattr(slide, name) for name in given)
