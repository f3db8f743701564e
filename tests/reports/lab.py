"""A clinic with an owner and a colleague, an outsider from another, and what they do to slides."""

import io
import re
import zipfile
from functools import cache
from pathlib import Path

from django.core.files.base import ContentFile

from gameserver.slides.models import Slide
from tests import factories
from tests.factories import client_for, make_clinic, make_clinician, work
from tests.vision import smears

POSITIVE = {"parasites": 155, "white_cells": 208, "fields": 14}


class Lab:
    def __init__(self):
        self.clinic = make_clinic()
        self.user = make_clinician(self.clinic, email="owner@clinic.example")
        self.colleague_user = make_clinician(self.clinic, email="colleague@clinic.example")
        self.owner, self.colleague = client_for(self.user), client_for(self.colleague_user)
        self.outsider = client_for(make_clinician(email="outsider@elsewhere.example"))

    def slide(self, infected=0, healthy=20, **details):
        return factories.make_slide(self.clinic, infected, healthy, **details)

    def glass(self, **details):
        """A slide with no photographs."""
        answer = self.owner.post("/api/v1/slides/", {"accession": "G-1"} | details)
        assert answer.status_code == 201, answer.content
        return Slide.objects.get(pk=answer.json()["id"])

    def tally(self, slide, **counted):
        return self.owner.post(api(slide, "tallies/"), {"film": "thick", "parasites": 0} | counted)

    def upload(self, *files, **details):
        """Open a slide with these files, and cut them."""
        sent = {"accession": "U-1", "files": list(files)} | details
        answer = self.owner.post("/api/v1/slides/", sent, format="multipart")
        assert answer.status_code == 201, answer.content
        work()
        slide = Slide.objects.get(pk=answer.json()["id"])
        slide.receipts = answer.json()["files"]
        return slide

    def add(self, slide, *files, **options):
        return self.owner.post(api(slide, "files/"), {"files": files, **options}, "multipart")

    def get(self, slide, route=""):
        answer = self.owner.get(api(slide, route))
        assert answer.status_code == 200, answer.content
        return answer.json()

    def page(self, slide, route=""):
        answer = self.owner.get(f"/slides/{slide.pk}/{route}")
        assert answer.status_code == 200
        return answer.text

    def review(self, slide, labels=None):
        """Review these cells, or else all of them correctly. Gives the slide as it then stands."""
        reviews = [{"cell": c, "infected": label} for c, label in (labels or slide.truth).items()]
        answer = self.owner.post(api(slide, "reviews/"), {"reviews": reviews})
        assert answer.status_code == 200, answer.content
        return answer.json()

    def sign(self, slide, **signature):
        outcome = self.get(slide)["result"]["outcome"]
        return self.owner.post(api(slide, "reports/"), {"outcome": outcome} | signature)

    def signed(self, infected=0, healthy=20, **details):
        slide = self.slide(infected, healthy, **details)
        self.review(slide)
        assert self.sign(slide).status_code == 201
        return slide


def api(slide, route=""):
    return f"/api/v1/slides/{slide.pk}/{route}"


def cells_of(slide, *, infected):
    return [cell for cell, label in slide.truth.items() if label == infected]


def crowd_reads(slide, truth=None, players=4):
    """New players each read a slide of up to 15 cells, rightly unless given another `truth`."""
    users = [factories.make_player() for _ in range(players)]
    for user in users:
        factories.play(user, slide.truth if truth is None else truth)
    return users


def zipped(entries, name="slide.zip"):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for entry, data in entries.items():
            archive.writestr(entry, data)
    return ContentFile(file.getvalue(), name)


@cache
def field_pixels():
    """35 cells. Its lowest quarter is bare."""
    return smears.photographed(smears.smear()[0])


def field_file(name="field.png", format="PNG", **options):
    return ContentFile(smears.saved(field_pixels(), format, **options), name)


def documented(language):
    """The code blocks of docs/api.md in one language."""
    text = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
