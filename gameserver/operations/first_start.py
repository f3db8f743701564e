"""What a site needs before its first visitor."""

import secrets

from django.db import transaction

from gameserver.accounts import audit
from gameserver.accounts.models import Role, User
from gameserver.cells.models import Cell


@transaction.atomic
def create_first_admin() -> tuple[str, str] | None:
    """The nickname and random password of a new admin, or None if the site has an admin."""
    if User.objects.filter(role=Role.ADMIN).exists():
        return None
    is_taken = User.objects.filter(username__iexact="admin").exists()
    nickname = f"admin-{secrets.token_hex(2)}" if is_taken else "admin"
    password = secrets.token_hex(10)
    audit.record(None, "admin.created", User.objects.create_superuser(nickname, "", password))
    return nickname, password


def has_cells() -> bool:
    return Cell.objects.exists()
