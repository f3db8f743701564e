"""The part of reading that runs in the child process."""

from collections.abc import Sequence

from vision.errors import Unusable
from vision.pictures import Shown, shown


def show_all(files: Sequence[bytes]) -> list[Shown | str]:
    """For each file, its tile or the reason why it has none."""
    results: list[Shown | str] = []
    for data in files:
        try:
            results.append(shown(data))
        except Unusable as error:
            results.append(str(error))
    return results
