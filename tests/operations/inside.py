"""What the tests run inside a site, through `Site.call`."""

import hashlib
import io
import json
from concurrent.futures import ThreadPoolExecutor

from django.apps import apps
from django.core.files.storage import default_storage
from django.core.management import call_command

from gameserver.accounts.models import Clinic
from gameserver.diagnosis.actions import add_files, open_slide
from gameserver.jobs import owed
from gameserver.operations.backups import back_up
from gameserver.operations.copying import sqlite_file
from gameserver.slides.cutting import cut_some
from tests.factories import crop_file, make_clinic


def command(*arguments):
    """As `Site.manage`, without the seconds that a new process takes."""
    output = io.StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue()


def back_up_while_cutting(folder):
    """One upload is cut just after the backup has listed it. Another's file has been lost."""
    cut, lost = (open_slide(None, make_clinic(), accession=name) for name in ("cut", "lost"))
    for slide in (cut, lost):
        add_files(None, slide, [crop_file()])
    lost_file = lost.uploads.get().file.name
    default_storage.delete(lost_file)
    open_file = default_storage.open

    def open_too_late(name):
        del default_storage.open
        with ThreadPoolExecutor() as worker:
            worker.submit(cut_some, cut).result()
        return open_file(name)

    default_storage.open = open_too_late
    return lost_file, back_up(folder)


def add_patient(reference):
    open_slide(None, make_clinic(), accession="A-1", patient_reference=reference)


def can_publish():
    return owed._publish("operations.tidy", owed.SITE)


def sweep_with_work_owed(times):
    """Nothing does the work, as when a worker is down."""
    for _ in range(20):
        add_files(None, open_slide(None, make_clinic(), accession="A-1"), [crop_file()])
    for _ in range(times):
        owed._jobs["slides.cut"].next_sweep = 0
        owed.sweep()


def add_clinic():
    return Clinic.objects.create(name="After the move").pk


def fingerprints_of(backup):
    with sqlite_file(backup / "ringhunt.sqlite3") as alias:
        return fingerprints(alias)


def fingerprints(alias="default"):
    """A digest of each table's rows, the same on either database."""

    def plain(value):
        return bytes(value).hex() if isinstance(value, bytes | memoryview) else str(value)

    digests = {}
    for model in apps.get_models(include_auto_created=True):
        rows = sorted(
            json.dumps(row, sort_keys=True, default=plain)
            for row in model._base_manager.using(alias).values_list()
        )
        digests[model._meta.label] = hashlib.sha256("".join(rows).encode()).hexdigest()
    return digests
