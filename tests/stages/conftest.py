import pytest

from gameserver.machine import actions, evidence, images, staging, training
from gameserver.simulation import sample
from tests.reports.lab import Lab


@pytest.fixture
def lab(db):
    return Lab()


@pytest.fixture(autouse=True)
def _in_process(monkeypatch):
    """Do the children's work here, since a child takes seconds to start."""
    for module in (actions, evidence, images, sample, staging, training):
        monkeypatch.setattr(module, "run_apart", lambda work, *args, seconds: work(*args))
