import pytest

from tests.reports.lab import Lab


@pytest.fixture
def lab(db, settings, tmp_path):
    """With a folder of its own, since a slide's id comes round again in the next test."""
    settings.MEDIA_ROOT = tmp_path
    return Lab()
