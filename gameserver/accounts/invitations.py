"""How a clinician gets an account."""

from datetime import timedelta

from django.core import signing
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.mail import site_link, try_to_mail
from gameserver.accounts.models import Clinic, Duty, Invitation, Role, User
from gameserver.accounts.personal import change_details
from gameserver.accounts.registering import register
from gameserver.refusal import Refused

LIFETIME = timedelta(days=14)


def _signer() -> signing.Signer:
    return signing.Signer(salt="invitation", sep=".")


def open_invitations() -> QuerySet[Invitation]:
    fresh = Invitation.objects.filter(accepted_by=None, created_at__gt=timezone.now() - LIFETIME)
    return fresh.select_related("clinic").order_by("-pk")


def visible_invitations(user: User) -> QuerySet[Invitation]:
    """A head sees only their own, so that all the links they know can be cancelled if they go."""
    return open_invitations() if user.is_admin else open_invitations().filter(invited_by=user)


def invitation_link(invitation: Invitation) -> str:
    return site_link(reverse("invitation", args=[_signer().sign(str(invitation.pk))]))


def find_invitation(code: str) -> Invitation | None:
    try:
        return open_invitations().filter(pk=_signer().unsign(code)).first()
    except signing.BadSignature:
        return None


def invite(actor: User, clinic: Clinic, email: str, duty: str = Duty.SIGNER) -> Invitation:
    with transaction.atomic():
        invitation = Invitation.objects.create(
            clinic=clinic, email=email, duty=duty, invited_by=actor
        )
        audit.record(actor, "invitation.created", invitation, clinic=clinic.pk)
    body = _(
        "You are invited to join %(clinic)s on Ringhunt.\n\n"
        "Choose a password here within %(days)d days:\n%(link)s\n"
    ) % {"clinic": clinic.name, "days": LIFETIME.days, "link": invitation_link(invitation)}
    invitation.mailed = try_to_mail(email, _("Your invitation to Ringhunt"), body)
    invitation.save(update_fields=["mailed"])
    return invitation


@transaction.atomic
def cancel_invitation(actor: User, invitation: Invitation) -> None:
    audit.record(actor, "invitation.cancelled", invitation, clinic=invitation.clinic_id)
    invitation.delete()


def obstacle_to(invitation: Invitation, user: User) -> str:
    """Why this account cannot accept, if it cannot."""
    if user.is_admin:
        return _("An admin already sees every clinic. This link can make a separate account.")
    if user.is_clinician and user.clinic_id == invitation.clinic_id:
        return _("You already belong to this clinic. This link can make a separate account.")
    return ""


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User, **name: str) -> User:
    """Make `user`, who may be new, a clinician of the inviting clinic. A link works once."""
    found = (
        Invitation.objects.select_for_update().filter(pk=invitation.pk, accepted_by=None).first()
    )
    if found is None:
        raise Refused(_("This invitation has already been used."))
    if obstacle := obstacle_to(found, user):
        raise Refused(obstacle, "already_staff")
    left = {"left": user.clinic_id} if user.clinic_id else {}
    user.role, user.clinic, user.email = Role.CLINICIAN, found.clinic, user.email or found.email
    user.duty = found.duty
    if user.pk:
        user.save(update_fields=["role", "clinic", "duty", "email"])
        change_details(user, **name)
    else:
        register(user)
    found.accepted_by = user
    found.save(update_fields=["accepted_by"])
    audit.record(user, "invitation.accepted", found, clinic=found.clinic_id, **left)
    return user
