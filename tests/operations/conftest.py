import pytest

from harness.services import Missing, find_program


@pytest.fixture(scope="session")
def program():
    """Find a program, or skip the test and say which is lacking."""

    def find(name):
        try:
            return find_program(name)
        except Missing as missing:
            pytest.skip(str(missing))

    return find
