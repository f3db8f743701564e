import pytest

from tests.factories import client_for, make_admin


@pytest.fixture
def admin(db):
    """An admin's client."""
    return client_for(make_admin("boss"))
