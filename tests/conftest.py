import pytest

from benchmarks.data import SHARED


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED.is_dir():
        pytest.skip(f"needs the real cells and votes in {SHARED} (set RINGHUNT_SHARED)")
    return SHARED
