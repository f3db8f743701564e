"""Who works at a clinic, as its head or an admin decides."""

from django.db import transaction
from django.utils.translation import gettext as _

from gameserver.accounts import audit, invitations
from gameserver.accounts.models import Clinic, Duty, Role, User
from gameserver.refusal import Refused
from gameserver.reports.clinics import lock_clinic
from gameserver.saving import versions
from gameserver.saving.versions import Fact, fields_of


def duty_facts(member: User) -> list[Fact]:
    return fields_of(member, ["duty"], duty=member.staff_name)


@transaction.atomic
def set_duty(actor: User, member: User, duty: str, version: str = "") -> None:
    member = _lock_member(actor, member)
    versions.check(version, duty_facts(member), {"duty": duty})
    if member.duty != duty:
        member.duty = duty
        member.save(update_fields=["duty"])
        audit.record(actor, "clinician.duty_changed", member, clinic=member.clinic_id, duty=duty)
        _cancel_invitations(actor, member)


@transaction.atomic
def remove_clinician(actor: User, member: User) -> None:
    """They, and their tokens, lose the clinic's slides. They keep a player's account."""
    member = _lock_member(actor, member)
    User.objects.filter(pk=member.pk).update(role=Role.PLAYER, clinic=None, duty=Duty.SIGNER)
    audit.record(actor, "clinician.removed", member, clinic=member.clinic_id)
    _cancel_invitations(actor, member)


def _lock_member(actor: User, member: User) -> User:
    """A head cannot step down alone, nor two remove each other, so a clinic keeps its last one."""
    clinic = lock_clinic(Clinic(pk=member.clinic_id)) if member.clinic_id else None
    current = User.objects.filter(pk=member.pk, role=Role.CLINICIAN, clinic=clinic).first()
    if current is None:
        raise Refused(_("This account is not a clinician's."), "not_a_clinician")
    if actor == member or not User.objects.get(pk=actor.pk).may_manage:
        raise Refused(_("Another head, or an admin, must make this change."), "not_a_head")
    return current


def _cancel_invitations(actor: User, former_head: User) -> None:
    """A former head could rejoin with the link of an invitation that they sent."""
    for invitation in invitations.open_invitations().filter(clinic=former_head.clinic_id):
        if invitation.invited_by_id == former_head.pk:
            invitations.cancel_invitation(actor, invitation)
