import pytest

from tests.factories import make_library
from tests.reports.lab import Lab


@pytest.fixture
def lab(db):
    return Lab()


@pytest.fixture
def library(db):
    make_library(teaching=(2, 2), controls=(30, 30))
