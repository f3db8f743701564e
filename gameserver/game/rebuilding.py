"""The game's part of `rebuild`."""

from collections.abc import Callable, Iterable

from django.db import transaction

from gameserver.game import crowd, reliability
from gameserver.game.fair_play.sanctions import apply_withdrawals
from gameserver.game.models import Player
from gameserver.game.rewards.frame_scores import score_afresh


def rebuild_players(progress: Callable[[list[int], str], Iterable[int]]) -> int:
    """Recompute what is derived for every player who has been dealt a frame. Returns how many.

    The crowd's fit is a decision on record, so it stands unless a new one is due.
    """
    dealt_to = Player.objects.filter(skills__last_dealt_at__isnull=False).distinct()
    players = list(dealt_to.values_list("pk", flat=True))
    for player_id in progress(players, "players"):
        with transaction.atomic():
            apply_withdrawals(Player.objects.select_for_update(no_key=True).get(pk=player_id))
            reliability.weigh_players([player_id])
        score_afresh(player_id)
    for question in crowd.refits_due():
        crowd.refit(question)
    return len(players)
