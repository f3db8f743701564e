import os
import random
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connections
from django.db.models.signals import post_migrate
from django.utils import translation

from harness.data import SHARED


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """In CI everything that a test needs is there, so a skip means that something is broken."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Skipped in CI: {report.longrepr[-1]}"
    return report


def pytest_itemcollected(item):
    if not {"db", "transactional_db"} & set(item.fixturenames) and not item.get_closest_marker(
        "django_db"
    ):
        item.add_marker("once")


@pytest.fixture(scope="session", autouse=True)
def _built_in_questions():
    """A test that commits ends by emptying every table, those that a migration filled too."""
    first, second = (
        import_module(f"gameserver.questions.migrations.{name}")
        for name in ("0001_initial", "0003_stages")
    )

    def restore(using, plan=None, **_):
        if plan is None:  # So it follows a flush, and not a migration.
            for step in (first.add_built_ins, second.add_stages):
                step(apps, SimpleNamespace(connection=connections[using]))

    post_migrate.connect(restore, sender=apps.get_app_config("questions"), weak=False)


@pytest.fixture(autouse=True)
def _seeded():
    """The dealer draws from the standard generator."""
    random.seed(0)


@pytest.fixture(autouse=True)
def _in_english():
    """A request leaves its language active on the thread."""
    translation.deactivate()


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED.is_dir():
        pytest.skip(f"needs the real cells and votes in {SHARED} (set RINGHUNT_SHARED)")
    return SHARED
