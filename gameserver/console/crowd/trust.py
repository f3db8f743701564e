"""Whether the crowd can be trusted: a few checks, and the verdict that they add up to.

A check fails only when its whole 95% interval is on the wrong side of the line, and passes only
when all of it is on the right side. In between, more votes are needed. Nothing here changes a
diagnosis.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import models
from django.db.models import Count, Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from gameserver.console.crowd.control_accuracy import Forecast
from gameserver.console.crowd.players import recent_skills
from gameserver.console.figures import interval, percent
from gameserver.console.models import Assessment
from gameserver.game.queries import current_fit
from gameserver.shares import Confusion, Share

CONTROL_GOAL = 0.9
# Reviewers see the suspects and the unsure cells, which are harder than controls.
REVIEW_GOAL = 0.8
_LEAST_READERS = 3
_LEAST_SURE_CALLS = 100


class Outcome(models.TextChoices):
    PASSED = "passed", gettext_lazy("Passed")
    OPEN = "open", gettext_lazy("Not yet known")
    FAILED = "failed", gettext_lazy("Failed")


class Verdict(models.TextChoices):
    TRUSTED = "trusted", gettext_lazy("The crowd reads well")
    TOO_EARLY = "too_early", gettext_lazy("Too early to trust the crowd")
    NOT_REAL = "not_real", gettext_lazy("Not yet tested on people and real cells")
    FAILING = "failing", gettext_lazy("Do not rely on the crowd")


@dataclass(frozen=True)
class Check:
    code: str
    question: str
    outcome: Outcome
    finding: str
    share: Share
    is_required: bool = True  # If not, the verdict does not wait for it, but it can still fail.


@dataclass(frozen=True)
class Trust:
    checks: Sequence[Check]
    assessment: Assessment | None

    @property
    def verdict(self) -> Verdict:
        if self.assessment and not self.assessment.is_real:
            return Verdict.NOT_REAL
        if any(check.outcome == Outcome.FAILED for check in self.checks):
            return Verdict.FAILING
        if any(check.is_required and check.outcome == Outcome.OPEN for check in self.checks):
            return Verdict.TOO_EARLY
        return Verdict.TRUSTED

    @property
    def advice(self) -> str:
        return {
            Verdict.TRUSTED: _(
                "It passes the checks below. A clinician still confirms each result."
            ),
            Verdict.TOO_EARLY: _("No check has failed, but some need more votes on controls."),
            Verdict.NOT_REAL: _(
                "These figures come from simulated players or drawn cells. They show that the site "
                "works, and are no evidence about people reading blood."
            ),
            Verdict.FAILING: _(
                "A check has failed. Ask clinics to review more cells, or to use experts only."
            ),
        }[self.verdict]


def trust(assessment: Assessment | None) -> Trust:
    controls = assessment.controls.headline if assessment else Confusion()
    checks = [
        _rate("sensitivity", _("Does it find parasites?"), controls.sensitivity),
        _rate("specificity", _("Does it clear healthy cells?"), controls.specificity),
        _confidence(assessment.controls.sure_errors if assessment else Forecast()),
        _reviews(assessment.reviews.sensitivity if assessment else Share()),
        _readers(),
    ]
    return Trust(checks, assessment)


def _against(goal: float, share: Share) -> Outcome:
    if share.low >= goal:
        return Outcome.PASSED
    return Outcome.FAILED if share.high < goal else Outcome.OPEN


def _described(share: Share, goal: float) -> dict[str, object]:
    return vars(share) | {"interval": interval(share.low, share.high), "goal": percent(goal, 0)}


def _rate(code: str, question: str, share: Share) -> Check:
    finding = _("Right on %(count)s of %(total)s controls (%(interval)s). The line is %(goal)s.")
    if not share:
        finding = _("No such control has three votes yet.")
    outcome = _against(CONTROL_GOAL, share)
    return Check(code, question, outcome, finding % _described(share, CONTROL_GOAL), share)


def _confidence(errors: Forecast) -> Check:
    finding = _("Wrong on %(count)s of %(total)s confident calls, where it expected %(due).1f.")
    if errors.is_exceeded:
        outcome = Outcome.FAILED
    elif errors.total >= _LEAST_SURE_CALLS and current_fit().calibration.calibrated:
        outcome = Outcome.PASSED
    else:
        outcome = Outcome.OPEN
    if not errors.total:
        finding = _("It has made no confident call on a control yet.")
    values = vars(errors) | {"due": errors.expected * errors.total}
    right = Share(errors.total - errors.count, errors.total)
    return Check("calibration", _("Is it right when it is sure?"), outcome, finding % values, right)


def _reviews(share: Share) -> Check:
    finding = _(
        "It had called %(count)s of %(total)s confirmed parasites (%(interval)s). "
        "The line is %(goal)s. Reviewers see mostly its suspects, which flatters it."
    )
    if not share:
        finding = _("No clinician has confirmed a parasite that players read.")
    return Check(
        "reviews",
        _("Does it find what clinicians confirm?"),
        _against(REVIEW_GOAL, share),
        finding % _described(share, REVIEW_GOAL),
        share,
        is_required=False,
    )


def _readers() -> Check:
    counted = Q(is_informative=True, needs_practice=False)
    counted &= Q(player__is_rushing=False, player__is_suspended=False)
    share = Share(**recent_skills().aggregate(count=Count("pk", counted), total=Count("pk")))
    outcome = Outcome.PASSED if share.count >= _LEAST_READERS else Outcome.OPEN
    if share.high < 0.5:
        outcome = Outcome.FAILED
    finding = _("%(count)s of this week's %(total)s players carry weight.")
    if not share:
        finding = _("Nobody has played this week.")
    return Check("players", _("Are the players looking?"), outcome, finding % vars(share), share)
