import hashlib
from collections.abc import Sequence
from typing import Any

from django.core.files import File
from django.db import IntegrityError
from django.utils.translation import gettext as _

from fusion.identifiers import key_of
from gameserver.accounts.models import Clinic, User
from gameserver.diagnosis import actions as diagnosis
from gameserver.refusal import Refused
from gameserver.slides.actions import Receipt
from gameserver.slides.models import Film, Kind, Slide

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


def add_files(
    actor: User, slide: Slide, files: Sequence[File], kind: Kind, film: str
) -> list[Receipt]:
    if not files:
        return []
    kind = kind if film == Film.THIN else Kind.AUTO  # A thick film has only whole fields.
    return diagnosis.add_files(actor, diagnosis.part_for(slide, film), files, kind)
