import hashlib
from typing import Any

from django.db import IntegrityError
from django.utils.translation import gettext as _

from fusion.identifiers import key_of
from gameserver.accounts.models import Clinic, User
from gameserver.diagnosis import actions as diagnosis
from gameserver.refusal import Refused
from gameserver.slides.models import Slide

_IDENTITY = ("accession", "patient_reference")


def open_slide_once(actor: User, clinic: Clinic, key: str, **details: Any) -> tuple[Slide, bool]:
    """Open a slide, or find the one that an earlier request with this key opened. True if new."""
    key = key and hashlib.sha256(key.encode()).hexdigest()  # Whatever its length and content.
    try:
        return diagnosis.open_slide(actor, clinic, request_key=key, **details), True
    except IntegrityError:
        if not key:
            raise
    slide = clinic.slides.get(request_key=key)
    # Taken for a retry, another specimen's images would be counted as this patient's.
    if any(key_of(getattr(slide, name)) != key_of(details.get(name, "")) for name in _IDENTITY):
        message = _("This key opened slide %(slide)s, which has another accession or patient.")
        raise Refused(message % {"slide": slide.pk}, "key_reused")
    return slide, False
