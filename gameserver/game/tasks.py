from gameserver.game import crowd, handover, reliability
from gameserver.game.models import Recount, Stage
from gameserver.game.rewards import scoring
from gameserver.jobs.owed import SITE, owed_task, wake


@owed_task(
    "game.weigh",
    queue="fusion",
    owed=lambda: [SITE] if handover.any_of(handover.frames_at(Stage.ANSWERED)) else [],
    gather_seconds=0.5,
)
def weigh(_: int) -> None:
    while reliability.weigh_next():
        pass


@owed_task("game.refit", queue="fusion", owed=lambda: [SITE] if crowd.refit_is_due() else [])
def refit(_: int) -> None:
    if crowd.refit_is_due():
        crowd.refit()


@owed_task(
    "game.score",
    queue="fusion",
    owed=lambda: [SITE] if Recount.objects.exists() else [],
    sweep_seconds=4,  # A frame is scored anew whenever some of its cells settle.
)
def score(_: int) -> None:
    if scoring.score_batch():
        wake("game.score")
