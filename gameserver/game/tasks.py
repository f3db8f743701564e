from collections.abc import Iterable

from gameserver.game import crowd, queries, reliability
from gameserver.game.models import Frame, Recount, Stage
from gameserver.game.rewards import scoring
from gameserver.jobs.owed import SITE, owed_task, wake


def _players_to_weigh() -> Iterable[int]:
    return set(Frame.objects.filter(stage=Stage.ANSWERED).values_list("player", flat=True))


@owed_task("game.weigh_player", queue="fusion", owed=_players_to_weigh)
def weigh_player(player_id: int) -> None:
    if Frame.objects.filter(player=player_id, stage=Stage.ANSWERED).exists():
        reliability.weigh_player(player_id, queries.current_fit())


@owed_task("game.refit", queue="fusion", owed=lambda: [SITE] if crowd.refit_is_due() else [])
def refit(_: int) -> None:
    if crowd.refit_is_due():
        crowd.refit()


@owed_task("game.score", queue="fusion", owed=lambda: [SITE] if Recount.objects.exists() else [])
def score(_: int) -> None:
    if scoring.score_batch():
        wake("game.score")
