"""Accounts, as an admin looks after them."""

from django.db import transaction
from django.db.models import QuerySet

from fusion.identifiers import search_key_of
from gameserver.accounts import audit
from gameserver.accounts.models import ResetRequest, User


def people() -> QuerySet[User]:
    """The accounts that someone can sign in to."""
    return User.objects.filter(is_active=True, is_simulated=False)


def find_people(text: str) -> QuerySet[User]:
    found = people().filter(search_key__contains=search_key_of(text))
    return found.select_related("clinic").order_by("-pk")


@transaction.atomic
def allow_projects(actor: User, user: User, may_own: bool) -> None:
    """Taking it back leaves their projects running, for admins to manage."""
    if User.objects.filter(pk=user.pk, may_own_projects=not may_own).update(
        may_own_projects=may_own
    ):
        audit.record(actor, "projects.allowed" if may_own else "projects.disallowed", user)


@transaction.atomic
def open_reset(actor: User, user: User) -> ResetRequest:
    """List a reset link for someone who cannot ask for one themselves."""
    audit.record(actor, "reset.opened", user)
    return ResetRequest.objects.update_or_create(user=user)[0]


@transaction.atomic
def dismiss_reset(actor: User, reset: ResetRequest) -> None:
    """Take it off the list. A link that was already passed on works until it expires."""
    audit.record(actor, "reset.dismissed", reset.user)
    reset.delete()
