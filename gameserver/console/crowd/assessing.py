"""Keeping the assessment of the crowd up to date."""

from datetime import timedelta

import numpy as np
from django.db.models import Max, Model, Q
from django.utils import timezone

from fusion.stopping import p_positive
from gameserver.accounts.models import SiteSettings
from gameserver.cells.models import LabelSource, ReferenceLabel
from gameserver.console.crowd.control_accuracy import ControlVotes, confusion, score_controls
from gameserver.console.crowd.players import accounts
from gameserver.console.models import CONFUSION, CONTROL_SCORES, Assessment
from gameserver.diagnosis.models import Diagnosis, Reading, Status
from gameserver.game.models import DECIDED, Answer, CrowdFit, Sanction, Vote
from gameserver.game.queries import control_votes
from gameserver.questions.models import THIN
from gameserver.shares import Confusion

RECENT_VOTES = 300_000
"""Only this many of the site's latest votes are looked at. About a fifth are on controls."""

_RECENT_REVIEWS = 20_000
# The rest between two assessments grows with their cost, to five minutes on a busy site.
_LEAST_REST = timedelta(seconds=15)
_REST_PER_VOTE = timedelta(milliseconds=5)


def latest_assessment() -> Assessment | None:
    return Assessment.objects.first()


def assessment_is_due() -> bool:
    last = Assessment.objects.values_list("keep_until", "basis").first()
    if last is None:
        return Vote.objects.exists()
    return last[0] <= timezone.now() and last[1] != _basis()


def assess() -> Assessment:
    """Score the votes on which the site's weights rest, and note if any of them is not real."""
    basis = _basis()
    recent = control_votes().filter(pk__gt=basis["vote"] - RECENT_VOTES, answer__in=DECIDED)
    flagged = (
        recent.filter(player__user__in=accounts())
        .order_by("pk")
        .annotate(
            infected=Q(answer=Answer.INFECTED),
            is_real=Q(cell__is_drawn=False, player__user__is_simulated=False),
        )
    )
    rows = flagged.values_list("cell", "player", "infected", "cell__reference", "is_real")
    cell, player, said, truth, real = np.array(list(rows), dtype=np.int64).reshape(-1, 5).T
    votes = ControlVotes(cell, player, said == 1, truth == 1)
    is_real = bool(real.all())
    values = {
        "basis": basis,
        "is_real": is_real,
        "votes": len(votes.cell),
        "control_values": CONTROL_SCORES.dump(score_controls(votes, SiteSettings.current().rule)),
        "review_values": CONFUSION.dump(_score_reviews(real_only=is_real)),
        "made_at": timezone.now(),
        "keep_until": timezone.now() + max(_LEAST_REST, len(cell) * _REST_PER_VOTE),
    }
    return Assessment.objects.update_or_create(pk=1, defaults=values)[0]


def _basis() -> dict[str, int]:
    """A new rule or library brings a new fit, and withdrawing votes a new sanction."""
    facts: dict[str, type[Model]] = {
        "vote": Vote,
        "label": ReferenceLabel,
        "fit": CrowdFit,
        "sanction": Sanction,
    }
    return {
        name: model._default_manager.aggregate(last=Max("pk"))["last"] or 0
        for name, model in facts.items()
    }


def _score_reviews(*, real_only: bool) -> Confusion:
    """What each reviewed cell that players had read would be called without its review."""
    reviews = ReferenceLabel.objects.filter(source=LabelSource.REVIEW).order_by("-pk")
    cells = Diagnosis.objects.filter(
        cell__in=reviews.values("cell")[:_RECENT_REVIEWS],
        cell__question=THIN,
        status=Status.REVIEWED,
        informative_votes__gt=0,
    )
    if real_only:
        cells = cells.filter(cell__is_drawn=False, slide__clinic__is_sample=False)
    rows = list(cells.values_list("evidence", "slide", "infected"))
    readings = Reading.objects.only("estimate_values").in_bulk({slide for _, slide, _ in rows})
    priors = {slide: found.prior for slide, each in readings.items() if (found := each.estimate)}
    known = [(evidence, priors[slide], truth) for evidence, slide, truth in rows if slide in priors]
    evidence, prior, truth = np.array(known, dtype=float).reshape(-1, 3).T
    return confusion(p_positive(evidence, prior) > 0.5, truth == 1)
