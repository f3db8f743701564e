"""Get NLM's library for a running site: asked for by an admin, done by a worker."""

import time
from typing import Any

from django.db import transaction

from gameserver.accounts import audit
from gameserver.accounts.models import User
from gameserver.jobs.owed import wake
from gameserver.machine.library import load_library
from gameserver.machine.models import LibraryFetch
from gameserver.refusal import Refused

_REPORT_SECONDS = 1


@transaction.atomic
def request(actor: User) -> None:
    """Asking again while it is under way changes nothing."""
    fetch = LibraryFetch.objects.select_for_update().get_or_create(pk=1)[0]
    if fetch.loaded_at:
        raise Refused("NLM's library is already loaded.", "already_loaded")
    if not fetch.is_owed:
        _note(is_owed=True, stage=LibraryFetch.Stage.WAITING, done=0, total=0, problem="")
        audit.record(actor, "library.requested", fetch)
        wake("machine.fetch_library")


def fetch(*, progress: bool = False) -> str:
    """Download and load it. Returns why that failed, as the console will show it, or else ""."""
    last = ("", 0.0)

    def report(stage: str, done: int, total: int) -> None:
        nonlocal last
        if stage != last[0] or time.monotonic() > last[1] + _REPORT_SECONDS:
            last = stage, time.monotonic()
            _note(stage=stage, done=done, total=total)

    problem = ""
    try:
        load_library(["nlm"], progress=progress, report=report)
    except Refused as refusal:
        problem = str(refusal)
    _note(is_owed=False, problem=problem)
    return problem


def _note(**fields: Any) -> None:
    LibraryFetch.objects.update_or_create(pk=1, defaults=fields)
