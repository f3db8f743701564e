"""Both tasks rest between sweeps, so that patients' slides never wait for a project."""

from django.db.models import BigIntegerField, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from gameserver.consensus.judging import judge
from gameserver.consensus.models import Pile
from gameserver.game import handover
from gameserver.game.models import CrowdFit
from gameserver.jobs.owed import owed_in_turns

_GROWTH, _LEAST_GROWTH = 1.25, 100  # Of the votes, after which the classes' shares are fitted anew.


@owed_in_turns("consensus.fuse", owed=handover.piles_owed, rests_after=0.25)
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
    return Pile.objects.alias(latest_fit=Subquery(fits[:1])).filter(is_refitted | has_grown)


@owed_in_turns(
    "consensus.recount",
    owed=lambda: _stale_piles().values_list("pk", flat=True),
    sweep_seconds=10,
    rests_after=0.25,
)
def recount(pile_ids: list[int]) -> None:
    for pile in _stale_piles().filter(pk__in=pile_ids):
        judge(pile.question_id)
