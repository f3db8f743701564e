import threading

import pytest
from django.db import connection
from playwright.sync_api import expect

from gameserver.jobs.owed import run_owed
from gameserver.machine import evidence, fetching, images
from tests.factories import make_admin
from tests.machine.mirror import mirror_of
from tests.machine.test_nlm import ARCHIVE

pytestmark = pytest.mark.once


def work():
    run_owed("machine.fetch_library")
    connection.close()


def test_an_admin_gets_the_real_library_after_a_failure(open_page, monkeypatch):
    for module in (evidence, images):
        monkeypatch.setattr(module, "run_apart", lambda work, *args, seconds: work(*args))
    monkeypatch.setattr(fetching, "_REPORT_SECONDS", 0)
    page = open_page(make_admin())
    with mirror_of(ARCHIVE, monkeypatch) as mirror:
        page.goto("/console/machine/")
        page.get_by_role("link", name="Get real cells to train on").click()
        mirror.faults = ["sign-in"]
        page.get_by_role("button", name="Get the real library").click()
        expect(page.locator("#nlm")).to_contain_text("Waiting for a worker")
        run_owed("machine.fetch_library")
        page.get_by_text("Wi-Fi network's sign-in page").wait_for()

        page.get_by_role("button", name="Try again").click()
        expect(page.locator("#nlm")).to_contain_text("Waiting for a worker")
        mirror.may_finish.clear()
        worker = threading.Thread(target=work)
        worker.start()
        page.get_by_role("progressbar", name="Downloading").wait_for()
        mirror.may_finish.set()
        worker.join()
        page.locator("#nlm").get_by_text("loaded").wait_for()
