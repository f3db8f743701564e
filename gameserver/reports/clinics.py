"""What a clinic decides for itself."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from gameserver.accounts import audit
from gameserver.accounts.access import require_signer
from gameserver.accounts.models import CLINIC_TAKEN, Clinic, Role, User
from gameserver.consensus.actions import follow_audience
from gameserver.diagnosis.models import Reading
from gameserver.diagnosis.readings import judge_slide
from gameserver.refusal import Refused
from gameserver.reports.models import MailMute
from gameserver.reports.review import sharing
from gameserver.saving import versions
from gameserver.saving.versions import Fact, fields_of

LABELS = {
    "name": _("Name"),
    "region": _("Region"),
    "audience": _("Who reads its slides"),
    "shares_cells": _("The clinic consents to share its cells"),
}


def details(clinic: Clinic) -> list[Fact]:
    """What an admin's form shows."""
    return fields_of(clinic, LABELS, **LABELS)


def own_choices(clinic: Clinic) -> list[Fact]:
    """What the clinic's own form shows."""
    mailed = list(mailed_clinicians(clinic))
    names = ", ".join(user.staff_name for user in mailed)
    return [
        *details(clinic),
        Fact("mailed", str(_("Who is mailed")), [user.pk for user in mailed], names),
    ]


def lock_clinic(clinic: Clinic) -> Clinic:
    return Clinic.objects.select_for_update(no_key=True).get(pk=clinic.pk)


@transaction.atomic
def choose(actor: User, clinic: Clinic, version: str = "", **choices: Any) -> None:
    """Save some or all of the clinic's `own_choices`."""
    require_signer(actor)
    versions.check(version, own_choices(lock_clinic(clinic)), choices)
    mailed = choices.pop("mailed", None)
    update_clinic(actor, clinic, **choices)
    if mailed is not None:
        set_mailed(actor, clinic, mailed)


@transaction.atomic
def update_clinic(actor: User, clinic: Clinic, version: str = "", **fields: Any) -> Clinic:
    """Change a clinic's fields. A change of audience or consent has effect when this returns."""
    clinic = lock_clinic(clinic)
    versions.check(version, details(clinic), fields)
    changed = {name: value for name, value in fields.items() if getattr(clinic, name) != value}
    if not changed:
        return clinic
    for name, value in changed.items():
        setattr(clinic, name, value)
    with refusing_a_taken_name():
        clinic.save(update_fields=list(changed))
    audit.record(actor, "clinic.updated", clinic, **changed)
    if "audience" in changed:
        live = Reading.objects.filter(clinic=clinic, check_at__isnull=False).order_by("slide")
        for slide in live.values_list("slide", flat=True):
            judge_slide(slide, recount=None)  # The audience also says who counts as an expert.
        follow_audience(clinic)
    if "shares_cells" in changed:
        move = sharing.lend if clinic.shares_cells else sharing.take_back
        move(slide__clinic=clinic)
    return clinic


@contextmanager
def refusing_a_taken_name() -> Iterator[None]:
    """Forms check the name first. This is for two saves that both passed that check."""
    try:
        yield
    except IntegrityError as error:
        raise Refused(CLINIC_TAKEN, "name_taken") from error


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
