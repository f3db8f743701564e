"""Which slides a person may not see, because they must still read them blind."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from gameserver.accounts.models import User
from gameserver.refusal import Refused
from gameserver.reports.models import Recheck
from gameserver.slides.models import Slide


def _blind() -> QuerySet[Recheck]:
    """A panel's answers stay hidden until its reader has read all of it."""
    still_open = Recheck.objects.filter(
        panel=OuterRef("panel"), reader=OuterRef("reader"), committed_at=None
    )
    return Recheck.objects.filter(Q(committed_at=None) | Exists(still_open))


def withheld_from(user: User) -> QuerySet[Recheck, int]:
    """The ids of the slides."""
    return _blind().filter(reader=user).values_list("slide", flat=True)


def blind_to(slide: Slide) -> QuerySet[Recheck, int]:
    """The ids of the people."""
    return _blind().filter(slide=slide).values_list("reader", flat=True)


def require_sight(user: User, slides: Iterable[Any]) -> None:
    """Totals are refused too, since a slide's result could be worked out from them."""
    if withheld_from(user).filter(slide__in=slides).exists():
        message = _("That would show a slide that you must read blind. Commit your readings first.")
        raise Refused(message, "blind")
