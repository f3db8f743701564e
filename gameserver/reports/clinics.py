"""What a clinic decides for itself."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from gameserver.accounts import audit
from gameserver.accounts.models import Clinic, Role, User
from gameserver.diagnosis.judging import judge_slide
from gameserver.diagnosis.models import Reading
from gameserver.reports import sharing
from gameserver.reports.models import MailMute


@transaction.atomic
def update_clinic(actor: User, clinic: Clinic, **fields: Any) -> Clinic:
    """Change a clinic's fields. A change of audience or consent has effect when this returns."""
    clinic = Clinic.objects.select_for_update(no_key=True).get(pk=clinic.pk)
    changed = {name: value for name, value in fields.items() if getattr(clinic, name) != value}
    if not changed:
        return clinic
    for name, value in changed.items():
        setattr(clinic, name, value)
    clinic.save(update_fields=list(changed))
    audit.record(actor, "clinic.updated", clinic, **changed)
    if "audience" in changed:
        live = Reading.objects.filter(clinic=clinic, check_at__isnull=False).order_by("slide")
        for slide in live.values_list("slide", flat=True):
            judge_slide(slide, recount=None)  # The audience also says who counts as an expert.
    if "shares_cells" in changed:
        move = sharing.lend if clinic.shares_cells else sharing.take_back
        move(slide__clinic=clinic)
    return clinic


def clinicians_of(clinic: Clinic) -> QuerySet[User]:
    return clinic.staff.filter(role=Role.CLINICIAN, is_active=True).order_by("username")


def mailed_clinicians(clinic: Clinic) -> QuerySet[User]:
    return clinicians_of(clinic).filter(mail_mute=None)


@transaction.atomic
def set_mailed(actor: User, clinic: Clinic, user_ids: Collection[int]) -> None:
    """Mail these of the clinic's clinicians, and no others, when a result is ready."""
    if set(user_ids) == set(mailed_clinicians(clinic).values_list("pk", flat=True)):
        return
    MailMute.objects.filter(user__clinic=clinic).delete()
    muted = [MailMute(user=user) for user in clinicians_of(clinic).exclude(pk__in=user_ids)]
    MailMute.objects.bulk_create(muted, ignore_conflicts=True)
    audit.record(actor, "clinic.mail_changed", clinic, mailed=sorted(user_ids))
