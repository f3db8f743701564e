from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from gameserver.accounts.models import User
from gameserver.refusal import Refused


def register(user: User) -> User:
    """Save a new account. A form sent twice passes its own check of the nickname twice."""
    try:
        with transaction.atomic():
            user.save()
    except IntegrityError:
        raise Refused(_("That nickname is taken."), "nickname_taken") from None
    return user
