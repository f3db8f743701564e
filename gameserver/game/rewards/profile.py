"""A player's own record: how well they read, how that has changed, and whom it has helped."""

import math
from dataclasses import dataclass
from datetime import date

from django.db.models import Count, F, Max, Sum

from gameserver.game import queries
from gameserver.game.models import DECIDED, Day, Skill
from gameserver.game.records import ControlRecord, control_records
from gameserver.game.rewards.progress import Progress, progress_of

_MOST_STRETCHES = 30
_SHORTEST_STRETCH = 5  # Frames. Rates over fewer are noise, and would begin to point at controls.
_ON_CONTROLS = ("infected_controls", "infected_net", "healthy_controls", "healthy_net")


@dataclass(frozen=True)
class Rate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Stretch:
    """The rates on the controls of some consecutive frames."""

    last_frame: int
    date: date
    sensitivity: float | None
    specificity: float | None


@dataclass(frozen=True)
class Profile:
    nickname: str
    progress: Progress
    controls: ControlRecord
    sensitivity: Rate | None
    specificity: Rate | None
    history: list[Stretch]
    frames: int
    slides_helped: int
    cells_read: int
    parasites_found: int


def profile_of(skill: Skill) -> Profile:
    """The rates are those of this skill. The totals are of all the player's questions."""
    player = skill.player
    totals = player.days.aggregate(
        all_frames=Sum("frames", default=0), finds=Sum("found", default=0)
    )
    votes = queries.slide_votes().filter(player=player, answer__in=DECIDED, cell__is_drawn=False)
    helped = votes.aggregate(cells=Count("pk"), slides=Count("cell__batch", distinct=True))
    return Profile(
        nickname=player.user.nickname,
        progress=progress_of(player),
        controls=control_records([player.pk], skill.question_id)[player.pk],
        sensitivity=_rate(skill, "sensitivity"),
        specificity=_rate(skill, "specificity"),
        history=_history(skill),
        frames=totals["all_frames"],
        slides_helped=helped["slides"],
        cells_read=helped["cells"],
        parasites_found=totals["finds"],
    )


def _rate(skill: Skill, name: str) -> Rate | None:
    if not skill.controls_read:
        return None
    return Rate(*(getattr(skill, name + part) for part in ("", "_low", "_high")))


def _history(skill: Skill) -> list[Stretch]:
    """Only whole stretches, oldest first."""
    player = skill.player
    scores = player.scores.filter(question=skill.question_id)
    length = max(_SHORTEST_STRETCH, math.ceil(player.frames_answered / _MOST_STRETCHES))
    whole = scores.filter(number__lte=player.frames_answered // length * length, frames=1)
    stretches = whole.annotate(stretch=(F("number") - 1) / length).values_list("stretch")
    summed = (Sum(name) for name in _ON_CONTROLS)
    rows = stretches.annotate(Max("number"), Max("date"), *summed).order_by("stretch")
    history = []
    for _, last_frame, day, *sums in rows:
        counts = Day(**dict(zip(_ON_CONTROLS, sums, strict=True)))
        history.append(Stretch(last_frame, day, counts.sensitivity, counts.specificity))
    return history
