"""The game's part of `rebuild`."""

from collections.abc import Callable, Iterable

from gameserver.game import crowd, queries, reliability
from gameserver.game.models import Player


def rebuild_players(progress: Callable[[list[int], str], Iterable[int]]) -> int:
    """Recompute what is derived for every player who has been dealt a frame. Returns how many."""
    players = list(Player.objects.exclude(last_dealt_at=None).values_list("pk", flat=True))
    fit = queries.current_fit()
    for player in progress(players, "players"):
        reliability.weigh_player(player, fit)
    crowd.refit()
    return len(players)
