import pytest

from gameserver.machine import actions, evidence, images, training


@pytest.fixture
def in_process(monkeypatch):
    """Do the children's work here. A child takes seconds to start; the commands' tests use them."""
    for module in (actions, evidence, images, training):
        monkeypatch.setattr(module, "run_apart", lambda work, *args, seconds: work(*args))
