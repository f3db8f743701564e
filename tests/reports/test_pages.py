from datetime import UTC, datetime

from gameserver.reports import queries
from gameserver.reports.summaries.trend import trend_of
from tests.factories import client_for, make_admin, make_slide
from tests.reports.lab import api, field_file

MARKUP = '<b id="typed">'
PAGES = ["", "files/", "edit/", "delete/", "cells/", "review/", "sign/"]


def day(number):
    return datetime(2024, 5, number, 8, 30, 15, tzinfo=UTC)


def test_only_a_slide_with_photographs_has_the_tabs_for_them(lab):
    glass, photographed = lab.glass(), lab.slide(1, 3)

    for tab in ("review", "stages", "cells"):
        assert f"/slides/{glass.pk}/{tab}/" not in lab.page(glass, "edit/")
        assert f"/slides/{photographed.pk}/{tab}/" in lab.page(photographed, "edit/")

    lab.add(glass, field_file())  # It is not cut yet.
    assert f"/slides/{glass.pk}/review/" in lab.page(glass, "edit/")


def test_typed_text_stays_text_and_only_the_clinic_sees_it(lab):
    typed = dict.fromkeys(["accession", "patient_reference", "notes", "stain"], MARKUP)
    lab.signed(1, 3, **typed)
    slide = lab.signed(1, 3, **typed)
    slide.images.update(name=MARKUP, kind="field", width=128, height=128)
    lab.sign(slide, comment=MARKUP, reason=MARKUP)
    own = ["reports/2/", f"cells/{min(slide.truth)}/", f"fields/{slide.images.first().pk}/"]

    for url in ["/slides/", *(f"/slides/{slide.pk}/{page}" for page in PAGES + own)]:
        answer = lab.colleague.get(url)
        assert "&lt;b id=&quot;typed" in answer.text
        assert MARKUP not in answer.text
        assert "no-store" in answer["Cache-Control"]
        assert "id=&quot;typed" not in lab.outsider.get(url).text


def test_every_page_of_a_slide_without_cells_says_what_to_do(lab):
    slide = lab.upload()

    assert "no cells yet" in lab.page(slide)
    assert "no cells to show" in lab.page(slide, "cells/")
    assert "no cells to show" in lab.page(slide, "review/")
    assert "nothing to sign" in lab.page(slide, "sign/")


def test_numbers_out_of_range_find_nothing(lab):
    slide, huge = lab.slide(), 10**30

    for tail in (huge, *(f"{slide.pk}/{part}/{huge}" for part in ("cells", "fields", "reports"))):
        assert lab.owner.get(f"/slides/{tail}/").status_code == 404
    assert lab.page(slide, f"cells/?page={huge}&status=x").count("<tr data-cell") == 20


def test_a_correction_changes_only_what_was_typed(lab):
    slide = lab.slide(collected_at=day(1))
    url = f"/slides/{slide.pk}/edit/"
    shown = {"accession": "NEW", "collected_at": "2024-05-01T08:30", "stain": "Giemsa"}

    refused = lab.owner.post(url, shown | {"red_cell_count": 4_200_000}, format="multipart")
    assert "less than or equal to 10" in refused.text
    assert f"<h1>{slide.accession}</h1>" in refused.text
    lab.owner.post(url, shown | {"is_urgent": "on"}, format="multipart")

    slide.refresh_from_db()
    assert (slide.accession, slide.is_urgent, slide.collected_at) == ("NEW", True, day(1))
    assert lab.outsider.patch(api(slide), {"accession": "X"}).status_code == 404


def test_the_patients_slides_are_plotted_by_collection_time(lab):
    third = lab.signed(0, 99, patient_reference="P-1", collected_at=day(5))
    first = lab.signed(20, 80, patient_reference="P-1", collected_at=day(1))
    second = lab.signed(2, 98, patient_reference="p-1", collected_at=day(2))
    later = lab.signed(1, 1, patient_reference="P-1", collected_at=day(9))
    lab.signed(1, 1, patient_reference="P-2", collected_at=day(1))
    foreign = make_slide(None, 1, 1, patient_reference="P-1", collected_at=day(1))
    reviews = [{"cell": cell, "infected": label} for cell, label in foreign.truth.items()]
    client_for(make_admin()).post(api(foreign, "reviews/"), {"reviews": reviews})

    trend = trend_of(queries.readings().get(slide=third), lab.user)

    assert [visit.entry.slide for visit in trend.visits] == [first, second, third, later]
    _line, counts, unclear = trend.chart.series
    (start, middle, _), (end,) = counts.points, unclear.points
    assert round((end.x - start.x) / (middle.x - start.x)) == 4
    assert (start.y, middle.y) == (1_000_000, 100_000)
    assert middle.y_interval[0] < middle.y < middle.y_interval[1]
    assert lab.page(first).count('<text class="mark"') == 1
