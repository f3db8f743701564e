from django.apps import apps
from django.core import serializers

from gameserver.cells.models import Cell, Pool, Tile
from gameserver.game.models import Vote
from gameserver.reports.specimens.deleting import delete_slide
from gameserver.slides import cutting
from tests.factories import crop_file, make_library, work
from tests.reports.lab import api, crowd_reads, field_file


def whole_database():
    rows = (row for model in apps.get_models() for row in model.objects.all())
    return serializers.serialize("json", rows)


def test_deleting_erases_pixels_and_everything_typed_about_the_patient(lab, tmp_path):
    typed = dict.fromkeys(["accession", "patient_reference", "notes", "stain"], "PRIVATE")
    slide = lab.upload(field_file("PRIVATE.png"), **typed)
    lab.review(slide, {slide.cells.first().pk: True})
    lab.sign(slide, comment="PRIVATE")
    lab.sign(slide, reason="PRIVATE")
    lab.add(slide, crop_file(name="PRIVATE, not cut yet.png"))
    assert "PRIVATE" in whole_database()

    assert lab.outsider.delete(api(slide)).status_code == 404
    assert lab.colleague.delete(api(slide)).status_code == 204
    work()

    assert "PRIVATE" not in whole_database()
    assert not Tile.objects.exists()
    assert not any(path.is_file() for path in tmp_path.rglob("*"))
    for route in ("", "cells/", "reports/1/", "fhir.json"):
        assert lab.owner.get(api(slide, route)).status_code == 404
    assert lab.owner.get("/api/v1/slides/").json()["count"] == 0


def test_votes_stay_and_lent_controls_go(lab):
    make_library(teaching=(2, 2), controls=(30, 30))
    lab.owner.patch(f"/api/v1/clinics/{lab.clinic.pk}/settings/", {"shares_cells": True})
    slide = lab.slide(2, 8)
    crowd_reads(slide, players=2)
    lab.review(slide)
    lab.sign(slide)
    controls = Cell.objects.filter(pk__in=slide.truth, pool=Pool.CONTROL)
    votes = Vote.objects.filter(cell__in=slide.truth)
    assert (controls.count(), votes.count()) == (10, 20)

    lab.owner.delete(api(slide))
    work()

    assert (controls.count(), votes.count()) == (0, 20)


def test_a_slide_deleted_while_it_is_cut_keeps_nothing(lab, monkeypatch, tmp_path):
    slide, run_apart = lab.upload(), cutting.run_apart
    lab.add(slide, field_file())

    def delete_meanwhile(*arguments, **options):
        delete_slide(lab.user, slide)
        return run_apart(*arguments, **options)

    monkeypatch.setattr(cutting, "run_apart", delete_meanwhile)
    work()

    assert not slide.images.exists()
    assert not Tile.objects.exists()
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def test_a_second_click_that_overtakes_a_deletion_is_told_so(lab, monkeypatch):
    def twice(*arguments, **seen):
        delete_slide(*arguments, **seen)
        delete_slide(*arguments, **seen)

    monkeypatch.setattr("gameserver.reports.specimens.deleting.delete_slide", twice)
    answer = lab.owner.post(f"/slides/{lab.slide().pk}/delete/", follow=True)

    assert "This slide has been deleted" in answer.text


def test_the_page_asks_before_it_deletes(lab):
    slide = lab.slide(accession="D-1")
    assert "Delete D-1?" in lab.page(slide, "delete/")
    assert lab.get(slide)["accession"] == "D-1"

    page = lab.owner.post(f"/slides/{slide.pk}/delete/", follow=True).text

    assert "has been deleted" in page
    assert "No slides yet" in page
