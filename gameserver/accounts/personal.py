"""A person's own name and e-mail address."""

from django.db import transaction
from django.db.models import Q

from gameserver.accounts import audit
from gameserver.accounts.models import AuditEntry, Role, User


def is_on_record(user: User) -> bool:
    """Whether slides, reviews or reports rest on this person's name, or may at any moment.

    That stays so after they leave their clinic.
    """
    return user.role != Role.PLAYER or _has_worked_on_slides(user)


def _has_worked_on_slides(user: User) -> bool:
    on_slides = Q(action__startswith="slide.") | Q(action__startswith="report.")
    return AuditEntry.objects.filter(on_slides, actor=user).exists()


@transaction.atomic
def change_details(user: User, **details: str) -> None:
    """Save `first_name`, `last_name` and `email`. Signed reports keep the name that signed."""
    changed = sorted(name for name, value in details.items() if getattr(user, name) != value)
    if not changed:
        return
    former = user.get_full_name()
    for name in changed:
        setattr(user, name, details[name])
    user.save(update_fields=changed)
    # Reviews show today's name, so the trail keeps the former one. It does so only for an account
    # that can never be deleted, since deleting one does not erase the trail.
    is_traced = former != user.get_full_name() and _has_worked_on_slides(user)
    names = {"name": [former, user.get_full_name()]} if is_traced else {}
    audit.record(user, "account.changed", user, fields=changed, **names)
