import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from gameserver.jobs.models import Failure
from gameserver.slides.models import Image, Kind
from tests.factories import client_for, make_admin, make_player, make_slide, play
from tests.reports.lab import crowd_reads


def listed(client, **query):
    """The slides on the page, which must be the API's too."""
    page = re.findall(r'data-slide="(\d+)"', client.get("/slides/", query).text)
    ids = [row["id"] for row in client.get("/api/v1/slides/", query).json()["results"]]
    assert list(map(int, page)) == ids
    return ids


def test_urgent_and_suspected_slides_come_first_and_signed_ones_last(lab):
    signed, older, newer, positive = lab.signed(), lab.slide(), lab.slide(), lab.slide(2, 5)
    urgent = lab.slide(is_urgent=True)
    lab.review(positive)

    assert listed(lab.colleague) == [each.pk for each in (urgent, positive, older, newer, signed)]
    assert listed(lab.outsider) == []
    for show, slide in {"urgent": urgent, "positive": positive, "signed": signed}.items():
        assert listed(lab.owner, show=show) == [slide.pk]
    assert signed.pk not in listed(lab.owner, show="open")


def test_search_finds_part_of_an_accession_or_patient_and_a_slides_number(lab):
    first = lab.slide(accession="MAL-50%", patient_reference="Ward-B")
    second = lab.slide(accession="MAL-X")
    elsewhere = make_slide(accession="MAL-Y")

    assert listed(lab.owner, q="mal-") == [first.pk, second.pk]
    assert listed(lab.owner, q=" ward-b ") == listed(lab.owner, q="%") == [first.pk]
    assert second.pk in listed(lab.owner, q=second.pk)
    assert listed(lab.owner, clinic=elsewhere.clinic_id) == []
    assert listed(client_for(make_admin()), clinic=elsewhere.clinic_id) == [elsewhere.pk]
    assert "at most 64 characters" in lab.owner.get("/slides/", {"q": "x" * 65}).text


def test_a_wait_is_estimated_only_while_people_play(lab, library):
    first, behind = lab.slide(0, 60), lab.slide(0, 60)
    assert lab.get(first)["wait_seconds"] is None
    assert "no one is playing now" in lab.owner.get("/slides/").text

    play(make_player())

    assert 0 < lab.get(first)["progress"] < 1
    assert 0 < lab.get(first)["wait_seconds"] < lab.get(behind)["wait_seconds"]
    assert re.search(r"(min|minute| h) left", lab.owner.get("/slides/").text)


def test_failures_show_on_the_worklist(lab):
    slide, _ = lab.slide(), lab.slide()
    Image.objects.create(slide=slide, name="a.heic", problem="Unreadable")
    Failure.objects.create(task="slides.cut", key=slide.pk, attempts=8, retry_at=None)

    page = lab.owner.get("/slides/").text

    assert (page.count("Processing failed"), page.count("1 file failed")) == (1, 1)
    assert listed(lab.owner, show="failed") == [slide.pk]


@pytest.fixture
def count_queries(lab):
    def count(url):
        with CaptureQueriesContext(connection) as queries:
            assert lab.owner.get(url).status_code == 200
        return len(queries)

    return count


def test_the_worklist_makes_as_many_queries_for_few_slides_as_for_many(lab, count_queries):
    counts = []
    for more in (1, 4):
        for _ in range(more):
            lab.signed(1, 2), lab.slide(0, 2)
        counts.append([count_queries(url) for url in ("/slides/", "/api/v1/slides/")])

    assert counts[0] == counts[1]


def test_a_slides_pages_and_exports_make_as_many_queries_at_two_sizes(lab, library, count_queries):
    pages = ["", "cells/", "review/", "sign/", "reports/1/"]
    routes = ["", "cells/", "images/", "reports/", "cells.csv", "export.json", "fhir.json"]
    counts = []
    for cells, versions in ((3, 1), (60, 3)):
        slide = lab.slide(1, cells, patient_reference="P-1")
        slide.images.update(kind=Kind.FIELD, width=128, height=128)
        crowd_reads(slide, players=1)
        lab.review(slide, {min(slide.truth): True})
        for version in range(versions):
            lab.sign(slide, comment=str(version), reason="Another comment")
        urls = [f"/slides/{slide.pk}/{page}" for page in pages]
        urls += [f"/api/v1/slides/{slide.pk}/{route}" for route in routes]
        counts.append([count_queries(url) for url in urls])

    assert counts[0] == counts[1]
