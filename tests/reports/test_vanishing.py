"""A slide is deleted before each in turn of the queries that answer a request."""

import itertools
from contextlib import contextmanager

import pytest
from django.db import connection

from gameserver.reports.specimens.deleting import delete_slide
from gameserver.slides.models import Image, Slide
from tests.access_rules import stated
from tests.factories import client_for, make_slide
from tests.world import PATIENT, make_world, undone


@contextmanager
def before_query(number, act):
    """Yields a list that is no longer empty once `act` has run."""
    acted, counter = [], itertools.count()

    def intrude(execute, *query):
        # Within a view's own transaction the slide is locked, and a deletion would wait.
        if len(connection.atomic_blocks) == depth and next(counter) == number:
            acted.append(act())
        return execute(*query)

    depth = len(connection.atomic_blocks)
    with connection.execute_wrapper(intrude):
        yield acted


def statuses(client, address, act):
    found = []
    while True:
        with undone(), before_query(len(found) + 1, act) as acted:
            status = client.get(address).status_code
        if not acted:
            return found
        found.append(status)


@pytest.mark.once
def test_a_slide_that_is_deleted_while_it_is_read_is_not_found_and_lists_go_on(db):
    world = make_world()
    admin, slide = world.users["admin"], Slide.objects.get(pk=world.ids["slide"])
    later = make_slide(slide.clinic, 1, 2, patient_reference=PATIENT)
    client = client_for(admin)
    own = [
        address
        for who, methods, address, _ in stated(world)
        if "admin" in who and "GET" in methods and f"/slides/{slide.pk}/" in address
    ]
    own = [address for address in own if client.get(address).status_code == 200]
    assert len(own) > 15
    lists = ["/slides/", "/api/v1/slides/", "/console/diagnoses/", f"/slides/{later.pk}/"]
    for address in own + lists:
        found = statuses(client, address, lambda: delete_slide(admin, slide))
        assert set(found) == {404 if address in own else 200}, address


def test_a_picture_whose_file_has_just_been_erased_is_not_found(db, monkeypatch):
    world = make_world()
    admin, field = world.users["admin"], Image.objects.get(pk=world.ids["field"])
    storage = field.picture.storage
    read = storage.open

    def erase_then_read(name, mode):
        delete_slide(admin, field.slide)
        storage.delete(name)
        return read(name, mode)

    monkeypatch.setattr(storage, "open", erase_then_read)
    address = f"/api/v1/slides/{field.slide_id}/images/{field.pk}/picture/"
    assert client_for(admin).get(address).status_code == 404
