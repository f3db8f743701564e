from django.db import transaction

from gameserver.accounts.access import require_signer
from gameserver.accounts.models import User
from gameserver.diagnosis import actions as diagnosis
from gameserver.reports import queries
from gameserver.reports.models import Gametocytes
from gameserver.reports.review import facts
from gameserver.saving import versions
from gameserver.slides.actions import lock_live_slide
from gameserver.slides.models import ReportState, Slide
from gameserver.stages import twins


@transaction.atomic
def delete_slide(actor: User, slide: Slide, version: str = "") -> None:
    """Erase a slide. Of its reports, only who signed which outcome, and when, is kept."""
    slide = lock_live_slide(slide.pk)
    if slide.report_state != ReportState.UNSIGNED:
        require_signer(actor)
    versions.check(version, facts.to_delete(slide, queries.latest_report(slide)), {})
    slide.reports.update(
        findings_values={}, species=[], gametocytes=Gametocytes.NOT_ASSESSED, comment="", reason=""
    )
    slide.tallies.all().delete()
    slide.rechecks.all().delete()
    slide.notices.all().delete()
    diagnosis.delete_slide(actor, slide)
    twins.follow(slide)
