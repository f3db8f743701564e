"""How well the crowd does at a project. Skill and confusion are measured on the secret controls."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from django.db.models import Count, Min, QuerySet

from gameserver.consensus.models import SETTLED
from gameserver.consensus.queries import Progress, pictures_of, progress_of
from gameserver.game.models import LABELS, Skill, Vote
from gameserver.game.queries import control_votes, current_fit, slide_votes
from gameserver.questions.models import Question
from gameserver.shares import Share


@dataclass(frozen=True)
class PlayerResult:
    """An abstention on a control counts as not right."""

    nickname: str
    is_simulated: bool
    votes: int
    accuracy: Share
    by_class: list[Share]
    has_weight: bool


@dataclass(frozen=True)
class Results:
    progress: Progress
    votes: int
    agreement: float | None  # Of the pairs of decided votes on one picture, the share that agree.
    labels: list[int]  # How many settled or decided pictures each class has.
    confusion: list[list[int]]  # [true class][answer], with "Can't tell" as the last answer.
    is_calibrated: bool
    players: list[PlayerResult]


def results_of(question: Question) -> Results:
    classes, fit = len(question.classes), current_fit(question.pk).of_classes
    pictures = pictures_of(question.pk)
    rows = list(pictures.filter(votes__gt=0).values_list("votes", "counts"))
    counts = np.array([each for _, each in rows], np.int64).reshape(-1, classes)
    pairs = int((counts.sum(1) * (counts.sum(1) - 1)).sum())
    known = pictures.filter(status__in=SETTLED).values_list("label").annotate(Count("pk"))
    matrices = _matrices(question)
    return Results(
        progress=progress_of(question.pk),
        votes=sum(votes for votes, _ in rows),
        agreement=int((counts * (counts - 1)).sum()) / pairs if pairs else None,
        labels=[dict(known).get(label, 0) for label in range(classes)],
        confusion=sum(matrices.values(), np.zeros((classes, classes + 1), np.int64)).tolist(),
        is_calibrated=bool(fit and fit.calibrated),
        players=_players(question, matrices),
    )


def first_answers(question: str) -> QuerySet[Vote]:
    """On controls. A player who meets one again may remember it."""
    votes = control_votes(question)
    return votes.filter(
        pk__in=votes.values("cell", "player").annotate(first=Min("pk")).values("first")
    )


def votes_on_pictures(question: str) -> QuerySet[Vote]:
    return slide_votes().filter(cell__consensus__pile__question=question)


def agreement_on_examples(question: str) -> dict[int, Share]:
    """For each control that has been read, the players who gave it the owner's class."""
    rows = first_answers(question).values_list("cell", "cell__reference", "answer")
    right: Counter[int] = Counter()
    read: Counter[int] = Counter()
    for cell, label, answer, count in rows.annotate(Count("pk")):
        read[cell] += count
        right[cell] += count * (LABELS.get(answer) == label)
    return {cell: Share(right[cell], count) for cell, count in read.items()}


def _matrices(question: Question) -> dict[int, np.ndarray]:
    classes = len(question.classes)
    matrices: dict[int, np.ndarray] = defaultdict(
        lambda: np.zeros((classes, classes + 1), np.int64)
    )
    rows = first_answers(question.pk).values_list("player", "cell__reference", "answer")
    for player, label, answer, count in rows.annotate(Count("pk")):
        matrices[player][int(label or 0), LABELS.get(answer, classes)] += count
    return matrices


def _players(question: Question, matrices: dict[int, np.ndarray]) -> list[PlayerResult]:
    """The busiest first."""
    votes = dict(votes_on_pictures(question.pk).values_list("player").annotate(Count("pk")))
    skills = Skill.objects.filter(question=question, last_dealt_at__isnull=False)
    players = [
        PlayerResult(
            nickname=skill.player.user.nickname,
            is_simulated=skill.player.user.is_simulated,
            votes=votes.get(skill.player_id, 0),
            accuracy=Share(int(matrix.trace()), int(matrix.sum())),
            by_class=[Share(int(row[label]), int(row.sum())) for label, row in enumerate(matrix)],
            has_weight=skill.is_informative,
        )
        for skill in skills.select_related("player__user")
        if (matrix := matrices.get(skill.player_id)) is not None
    ]
    return sorted(players, key=lambda each: (-each.votes, each.nickname))
