"""Where the real cells, fields and votes are. They are read in place and never copied."""

import os
from pathlib import Path

_BESIDE_CHECKOUT = Path(__file__).resolve().parents[2] / "shared" / "data"
SHARED = Path(os.environ.get("RINGHUNT_SHARED", _BESIDE_CHECKOUT))
LIBRARY = SHARED / "cells" / "library.zip"
UNSEEN = SHARED / "cells" / "unseen.zip"


def disputed_names() -> frozenset[str]:
    """File names of the crops that a second reading set aside. For scoring only."""
    return frozenset((SHARED / "cells" / "disputed.txt").read_text().split())
