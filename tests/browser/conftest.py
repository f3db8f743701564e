"""Chromium against a live server in this process, so that tests can also use the database.

No worker runs here: call `tests.factories.work()` for what the workers owe.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.factories import client_for

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
STILL = {"reduced_motion": "reduce"}
_AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
_INSTALLED = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
LAUNCH = {"executable_path": next(filter(None, _INSTALLED), None), "args": _QUIET}

# Playwright keeps an event loop in this thread, which Django would take for asynchronous code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        if not LAUNCH["executable_path"] and not Path(playwright.chromium.executable_path).exists():
            subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
        launched = playwright.chromium.launch(**LAUNCH)
        yield launched
        launched.close()


@pytest.fixture
def open_page(browser, live_server, transactional_db, settings):
    """`open_page(user=None, device=DESKTOP, **context)` gives a page in a browser of its own.

    A script error or a breach of the content security policy on any page fails the test.
    """
    settings.SITE_URL = live_server.url
    contexts, errors = [], []

    def open_(user=None, device=DESKTOP, **options):
        context = browser.new_context(**{"base_url": live_server.url} | device | options)
        context.set_default_timeout(30_000)
        context.on("weberror", lambda error: errors.append(str(error.error)))
        context.on("console", lambda m: "Content Security" in m.text and errors.append(m.text))
        if user:
            session = client_for(user).cookies["sessionid"].value
            context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        contexts.append(context)
        return context.new_page()

    yield open_
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def serious_faults():
    """`serious_faults(page)` lists what axe-core finds serious or critical there."""
    if not _AXE.exists():
        pytest.skip("needs axe-core: run `npm ci`")

    def check(page):
        page.evaluate(_AXE.read_text())
        options = {"resultTypes": ["violations"], "preload": False}
        return [
            f"{fault['id']}: {[node['target'] for node in fault['nodes']]}"
            for fault in page.evaluate("options => axe.run(options)", options)["violations"]
            if fault["impact"] in ("serious", "critical")
        ]

    return check
