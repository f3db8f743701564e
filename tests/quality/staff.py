"""A laboratory with a head and two further readers, and what they do in blind readings."""

import re

from gameserver.accounts.models import Duty
from gameserver.reports.models import Recheck
from tests.factories import client_for, make_clinician
from tests.reports.lab import POSITIVE, Lab

NEGATIVE = {"parasites": 0, "fields": 100}


class Staff(Lab):
    """The owner reads and signs first. The colleague and `third` are free to read blind."""

    def __init__(self):
        super().__init__()
        self.head_user = make_clinician(self.clinic, duty=Duty.HEAD)
        self.third = make_clinician(self.clinic, duty=Duty.MICROSCOPIST)
        self.head = client_for(self.head_user)
        self.home = f"/clinics/{self.clinic.pk}/"

    def tallied(self, counted=POSITIVE, species=(), **details):
        slide = self.glass(**details)
        assert self.tally(slide, **counted).status_code == 201
        assert self.sign(slide, species=species).status_code == 201
        return slide

    def send(self, slide, reader=None):
        reader = reader or self.colleague_user
        answer = post(self.head, f"/slides/{slide.pk}/rechecks/", reader=reader.pk)
        assert answer.status_code == 302, answer.text
        return slide.rechecks.get(reader=reader)


def post(client, address, **form):
    return client.post(address, form, format="multipart")


def save_tally(recheck, counted):
    client = client_for(recheck.reader)
    return client.post(f"/api/v1/rechecks/{recheck.pk}/tallies/", {"film": "thick"} | counted)


def commit(recheck, species=(), **form):
    address = f"/rechecks/{recheck.pk}/commit/"
    return post(client_for(recheck.reader), address, species=species, **form)


def read(recheck, counted=POSITIVE, species=()):
    assert save_tally(recheck, counted).status_code == 204
    assert commit(recheck, species).status_code == 302
    return Recheck.objects.get(pk=recheck.pk)


def words(answer):
    return " ".join(re.sub("<[^>]+>", " ", answer.text).split())
