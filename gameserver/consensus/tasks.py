"""Both tasks rest between sweeps, so that patients' slides never wait for a project."""

import time

from django.db.models import BigIntegerField, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from gameserver.consensus.judging import begin_recount, judge, recount_some
from gameserver.consensus.models import Pile
from gameserver.game import handover
from gameserver.game.models import CrowdFit
from gameserver.jobs.owed import owed_in_turns

_TURN_SECONDS = 0.25
_GROWTH, _LEAST_GROWTH = 1.25, 100  # Of the votes, after which the classes' shares are fitted anew.


@owed_in_turns("consensus.fuse", owed=handover.piles_owed, rests_after=_TURN_SECONDS)
def fuse(pile_ids: list[int]) -> None:
    for pile in Pile.objects.filter(pk__in=pile_ids):
        for is_live in (True, False):
            with handover.taking([pile.batch], is_live=is_live) as touched:
                if touched:
                    judge(pile.question_id, touched[pile.batch])


def _stale_piles() -> QuerySet[Pile]:
    fits = CrowdFit.objects.filter(question=OuterRef("question")).order_by("-pk").values("pk")
    is_refitted = Q(latest_fit__gt=Coalesce("fit", 0, output_field=BigIntegerField()))
    has_grown = Q(votes__gte=_GROWTH * F("shares_from") + _LEAST_GROWTH)
    piles = Pile.objects.alias(latest_fit=Subquery(fits[:1]))
    return piles.filter(is_refitted | has_grown | Q(recount_after__isnull=False))


@owed_in_turns(
    "consensus.recount",
    owed=lambda: _stale_piles().values_list("pk", flat=True),
    sweep_seconds=3,
    rests_after=_TURN_SECONDS,
)
def recount(pile_ids: list[int]) -> None:
    ends = time.monotonic() + _TURN_SECONDS
    for pile in _stale_piles().filter(pk__in=pile_ids):
        if pile.recount_after is None:
            begin_recount(pile)
        while recount_some(pile) and time.monotonic() < ends:
            pass
