from functools import partial

from gameserver.game import crowd, handover, reliability
from gameserver.game.lessons import hard_cells
from gameserver.game.models import Recount, Stage
from gameserver.game.practice import exams
from gameserver.game.rewards import frame_scores
from gameserver.jobs.owed import SITE, chore, owed_in_turns, owed_task, wake


@owed_in_turns(
    "game.weigh",
    owed=partial(handover.players_at, Stage.ANSWERED),
    together=reliability.BATCH,
    gather_seconds=10,  # On a busy site, the sweep's one batch a second is much cheaper.
)
def weigh(player_ids: list[int]) -> None:
    reliability.weigh_players(player_ids, only_played=True)


@owed_in_turns(
    "game.hand_over_again",
    owed=partial(handover.players_at, Stage.WEIGHED),
    sweep_seconds=2,
    rests_after=0.1,
)
def hand_over_again(player_ids: list[int]) -> None:
    handover.hand_over_again(player_ids)


@owed_task(
    "game.expire",
    queue="fusion",
    owed=lambda: [SITE] if handover.overdue_frames().values_list("pk").first() else [],
    sweep_seconds=4,
)
def expire(_: int) -> None:
    handover.expire_frames()


@owed_task(
    "game.finish_exam",
    queue="fusion",
    owed=lambda: exams.passed_while_away().values_list("pk", flat=True),
    sweep_seconds=10,
)
def finish_exam(exam_id: int) -> None:
    exams.finish_for_absent(exam_id)


@owed_task("game.refit", queue="fusion", owed=lambda: [SITE] if crowd.refits_due() else [])
def refit(_: int) -> None:
    for question in crowd.refits_due():
        crowd.refit(question)


@owed_task(
    "game.score",
    queue="fusion",
    owed=lambda: [SITE] if Recount.objects.exists() else [],
    sweep_seconds=10,  # A frame is scored anew whenever some of its cells settle.
)
def score(_: int) -> None:
    if frame_scores.score_batch():
        wake("game.score")


@chore("game.find_hard_cells", queue="vision", every_seconds=600)
def find_hard_cells(_: int) -> None:
    hard_cells.find_hard_cells()
