from datetime import date

import pytest

from gameserver.console.research.surveillance import SMALL, Week
from gameserver.reports.models import Report
from tests.console.makers import make_signed, table_of
from tests.factories import make_clinic


def results(positive, negative):
    return ["detected"] * positive + ["none_seen"] * negative


def counts(admin, weeks=1):
    rows = admin.get(f"/api/v1/console/surveillance/?weeks={weeks}").json()
    return [(row["region"], row["positive"], row["tested"]) for row in rows]


def test_no_small_count_is_shown_or_follows_by_subtraction():
    for tested in range(15):
        for positive in range(tested + 1):
            week = Week.suppressing("", date.min, tested, positive)
            shown = [week.tested, week.positive]
            if week.positive is not None:
                shown.append(week.tested - week.positive)
            assert not any(0 < count < SMALL for count in shown if count is not None)
            assert week.positivity != 1
            if min(positive, tested - positive) >= SMALL:
                assert (week.tested, week.positive) == (tested, positive)


def test_the_page_the_api_and_the_file_suppress_alike(admin):
    make_signed(make_clinic(region="East"), results(1, 2))
    make_signed(make_clinic(region="North"), results(6, 14))
    make_signed(make_clinic(region="West"), results(3, 27))

    assert counts(admin) == [("East", None, None), ("North", 6, 20), ("West", None, 30)]
    rows = table_of(admin.get("/api/v1/console/surveillance.csv?weeks=1"))
    assert [(row["positive"], row["tested"]) for row in rows] == [("", ""), ("6", "20"), ("", "30")]
    page = admin.get("/console/surveillance/?weeks=1").text
    assert all(each in page for each in ("6/20", "30%", "*/30"))
    assert not any(each in page for each in ("3/30", "10%", "1/3", "33%"))


def test_a_regions_clinics_add_up_by_week_of_collection_however_it_is_spelt(admin):
    first, second = make_clinic(region="North"), make_clinic(region="NORTH")
    make_signed(first, results(3, 3))
    make_signed(second, results(2, 4))
    make_signed(first, results(0, 7), weeks_ago=2)
    make_signed(first, results(9, 9), weeks_ago=3)
    assert counts(admin, 3) == [("North", 5, 12), ("North", 0, 0), ("North", 0, 7)]


def test_a_patient_counts_once_a_week_and_an_amendment_replaces_its_report(admin):
    clinic = make_clinic(region="North")
    *_, amended = make_signed(clinic, results(3, 7))
    make_signed(clinic, results(2, 1), patient_reference="P-1")
    signer = clinic.staff.get()
    Report.objects.create(
        slide=amended, version=2, signed_by=signer, outcome="detected", findings_values={}
    )
    assert counts(admin) == [("North", 5, 11)]


@pytest.mark.parametrize(
    ("clinic", "outcome", "slide"),
    [
        ({"is_sample": True}, "detected", {}),
        ({}, "suspected", {}),
        ({}, "detected", {"report_state": "contradicted"}),
        ({}, "detected", {"deleted_at": "2025-01-01T00:00Z"}),
    ],
)
def test_only_standing_conclusive_reports_on_real_slides_count(admin, clinic, outcome, slide):
    make_signed(make_clinic(**clinic), [outcome] * 6, **slide)
    assert counts(admin) == []
