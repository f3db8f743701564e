"""Chromium against a live server in this process, so that tests can also use the database.

No worker runs here: call `tests.factories.work()` for what the workers owe.
"""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from gameserver.simulation.trial import zipped
from harness.data import LIBRARY
from harness.services import Bucket, Missing
from harness.sites import Site, scaled_site
from tests.browser.real_site import crops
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


@pytest.fixture
def site(request, shared_data, tmp_path):
    """With the admin's `password`, and `stored()`, which names the stored files."""
    library = tmp_path / "library.zip"
    library.write_bytes(
        zipped(crops(LIBRARY, "Parasitized", 200) + crops(LIBRARY, "Uninfected", 900))
    )
    with ExitStack() as stack:
        if request.param == "embedded":
            site = stack.enter_context(Site(tmp_path / "site"))
            site.up("--library", library)
            said = site.logs()
            site.stored = lambda: [each for each in site.data.glob("files/**/*") if each.is_file()]
        else:
            try:
                bucket = stack.enter_context(Bucket())
                site, *_ = stack.enter_context(scaled_site(tmp_path / "site", **bucket.variables))
            except Missing as missing:
                pytest.skip(str(missing))
            said = site.manage("prepare", "--library", library)
            site.compose()
            site.stored = bucket.names
        site.password = re.search(r"password: (\w+)", said)[1]
        yield site


@pytest.fixture
def visit(browser, site):
    contexts = []

    def visit_(address, device=DESKTOP):
        contexts.append(browser.new_context(base_url=site.url, reduced_motion="reduce", **device))
        page = contexts[-1].new_page()
        page.goto(address)
        return page

    yield visit_
    for context in contexts:
        context.close()
