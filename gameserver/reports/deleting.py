from django.db import transaction

from gameserver.accounts.models import User
from gameserver.diagnosis import actions as diagnosis
from gameserver.reports.models import Gametocytes
from gameserver.slides.actions import lock_live_slide
from gameserver.slides.models import Slide


@transaction.atomic
def delete_slide(actor: User, slide: Slide) -> None:
    """Erase a slide. Of its reports, only who signed which outcome, and when, is kept."""
    lock_live_slide(slide.pk)
    slide.reports.update(
        findings_values={}, species=[], gametocytes=Gametocytes.NOT_ASSESSED, comment="", reason=""
    )
    slide.notices.all().delete()
    diagnosis.delete_slide(actor, slide)
