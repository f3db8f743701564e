import pytest

from tests.factories import client_for, make_library, make_player


@pytest.fixture
def library(db):
    make_library(teaching=(10, 30), controls=(60, 60))


@pytest.fixture
def ana(library):
    """A player who has passed the gate."""
    return make_player("ana")


@pytest.fixture
def api(ana):
    return client_for(ana)
