import hashlib
from typing import Any

from django.db import IntegrityError

from gameserver.accounts.models import Clinic, User
from gameserver.diagnosis import actions as diagnosis
from gameserver.slides.models import Slide


def open_slide_once(actor: User, clinic: Clinic, key: str, **details: Any) -> tuple[Slide, bool]:
    """Open a slide, or find the one that an earlier request with this key opened. True if new."""
    key = key and hashlib.sha256(key.encode()).hexdigest()  # Whatever its length and content.
    try:
        return diagnosis.open_slide(actor, clinic, request_key=key, **details), True
    except IntegrityError:
        if not key:
            raise
        return clinic.slides.get(request_key=key), False
