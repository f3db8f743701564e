"""A blind reader's own work: counting, and committing the count."""

from collections.abc import Collection
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.models import SiteSettings, User
from gameserver.refusal import Refused
from gameserver.reports import queries
from gameserver.reports.content.results import Outcome, Species
from gameserver.reports.models import BlindCount, Recheck
from gameserver.reports.quality import second_readings
from gameserver.reports.review.tallying import NUMBERS, problems_of
from gameserver.saving import versions
from gameserver.saving.versions import Fact
from gameserver.slides.actions import lock_live_slide


def of_reader(user: User) -> QuerySet[Recheck]:
    """The user's blind readings. Someone who has left the clinic has none."""
    own = Recheck.objects.filter(reader=user, slide__clinic__in=queries.visible_clinics(user))
    return own.select_related("slide", "panel").order_by("panel", "place", "pk")


def to_read(user: User) -> QuerySet[Recheck]:
    return of_reader(user).filter(committed_at=None)


def lock_open(recheck: Recheck) -> Recheck:
    """Lock the reading's slide and fetch the reading again. Refuses one that is no longer open."""
    lock_live_slide(recheck.slide_id)
    if found := Recheck.objects.filter(pk=recheck.pk, committed_at=None).first():
        return found
    raise Refused(_("This reading is already committed, or has been cancelled."), "not_open")


@transaction.atomic
def save_tally(recheck: Recheck, **counted: Any) -> None:
    """It replaces the reader's earlier count, of either film."""
    count = BlindCount(
        recheck=lock_open(recheck), min_cells=SiteSettings.current().min_cells, **counted
    )
    if problems := problems_of(count):
        raise ValidationError(problems)
    count.save()


def count_fact(recheck: Recheck) -> Fact:
    numbers = [getattr(recheck.counted, name) for name in NUMBERS]
    return Fact("count", _("Your count"), str(numbers), _("Changed in another tab"))


@transaction.atomic
def commit(recheck: Recheck, version: str = "", species: Collection[str] = ()) -> None:
    """A repeat changes nothing."""
    lock_live_slide(recheck.slide_id)
    if Recheck.objects.filter(pk=recheck.pk).exclude(committed_at=None).exists():
        return
    recheck = lock_open(recheck)
    versions.check(version, [count_fact(recheck)], {})
    outcome = recheck.counted.count.outcome
    if outcome == Outcome.TOO_FEW and not recheck.counted.is_of_board:
        message = _("Too little is read to say that there are no parasites. Read on.")
        raise Refused(message, "too_few")
    named = species if outcome == Outcome.DETECTED else ()
    recheck.species = [each for each in Species.values if each in named]
    recheck.committed_at = timezone.now()
    recheck.save()
    audit.record(recheck.reader, "slide.read_blind", recheck.slide)
    if recheck.panel_id is None:
        second_readings.rule_on(recheck.second or recheck)
