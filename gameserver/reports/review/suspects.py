"""Which cells a reviewer is shown, and whether showing more is worth their time."""

from dataclasses import dataclass
from enum import StrEnum

from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from gameserver.accounts.models import User
from gameserver.cells.models import ReferenceLabel
from gameserver.diagnosis.models import Diagnosis, Phase, Reading, Status
from gameserver.diagnosis.queries import diagnoses_of
from gameserver.diagnosis.screening import PAGE as PAGE
from gameserver.game.models import Answer
from gameserver.reports.content.results import Outcome, Result

# A top-level microscopist has half of all counts within this share of the true one.
_GOOD_COUNT = 0.25
# Doubt about the reading widens the interval by a tenth when it is half that of sampling.
_SMALL_BESIDE_SAMPLING = 0.5


class Advice(StrEnum):
    START = "start"  # Some of the most suspect cells have not been reviewed.
    CONTINUE = "continue"
    ENOUGH = "enough"
    COMPLETE = "complete"

    @property
    def is_enough(self) -> bool:
        return self in (Advice.ENOUGH, Advice.COMPLETE)


@dataclass(frozen=True)
class Ballot:
    answer: Answer
    weight: float
    by_expert: bool
    is_simulated: bool

    @property
    def label(self) -> str:
        """The answer in the reader's language."""
        return {
            Answer.INFECTED: _("Infected"),
            Answer.HEALTHY: _("Healthy"),
            Answer.UNSURE: _("Can’t tell"),
        }.get(self.answer, _("Not a readable red cell"))


def cells_of(reading: Reading) -> QuerySet[Diagnosis]:
    """Every cell with where it was found, confirmed ones first and then by suspicion."""
    return diagnoses_of(reading).annotate(
        file=F("cell__place__image__name"),
        image=F("cell__place__image"),
        image_kind=F("cell__place__image__kind"),
        x=F("cell__place__x"),
        y=F("cell__place__y"),
        radius=F("cell__place__radius"),
        is_marked=F("cell__place__is_marked"),
        machine_score=F("cell__machine_evidence"),
        review=F("cell__reference"),
        stage=F("cell__parasite__twin__reference"),
        is_white=Coalesce("cell__spot__is_white", False),
        film=Value(reading.slide.question_id),
        whole_id=Value(reading.slide.whole_id),
    )


def ranked(reading: Reading) -> QuerySet[Diagnosis]:
    """By suspicion alone, so that a cell keeps its place when it is reviewed."""
    return cells_of(reading).order_by("-suspicion", "cell")


def confirmed_then_ranked(reading: Reading) -> list[tuple[int, bool | None]]:
    """A page of (cell, review), for a report."""
    cells = Diagnosis.objects.filter(slide=reading.slide_id).alias(
        is_confirmed=Q(status=Status.REVIEWED, infected=True)
    )
    cells = cells.order_by("-is_confirmed", "-suspicion", "cell")
    rows = cells.values_list("cell", "cell__reference")[:PAGE]
    return [(cell, None if review is None else bool(review)) for cell, review in rows]


def leading(reading: Reading) -> set[int]:
    """Those of the most suspect cells that are still to be reviewed."""
    top = ranked(reading).exclude(status=Status.REJECTED).values_list("cell", "status")[:PAGE]
    return {cell for cell, status in top if status != Status.REVIEWED}


def to_review(reading: Reading) -> QuerySet[Diagnosis]:
    """The cells that nobody has reviewed, in the order in which they are best shown."""
    return cells_of(reading).exclude(status__in=[Status.REVIEWED, Status.REJECTED])


def reviewers_of(reading: Reading) -> dict[int, str]:
    """For each reviewed cell, the name of the person whose review stands."""
    labels = ReferenceLabel.objects.filter(
        cell__diagnosis__slide=reading.slide_id, cell__reference__isnull=False, author__isnull=False
    )
    authors = dict(labels.order_by("pk").values_list("cell", "author"))
    people = User.objects.in_bulk(set(authors.values()))
    return {cell: people[author].staff_name for cell, author in authors.items()}


def advice_for(reading: Reading, result: Result) -> Advice:
    estimate = reading.estimate
    if estimate is None or leading(reading):
        return Advice.START
    if reading.phase == Phase.CUTTING:
        return Advice.CONTINUE
    if result.cells_reviewed == result.cells:
        return Advice.COMPLETE
    if found := reading.screening:
        return Advice.ENOUGH if found.is_enough else Advice.CONTINUE
    if result.outcome == Outcome.NONE_SEEN:
        return Advice.ENOUGH
    is_short = result.cells_read < result.min_cells <= result.cells
    if result.outcome != Outcome.DETECTED or result.is_minimum or is_short:
        return Advice.CONTINUE
    # Review narrows the doubt about these cells. It cannot narrow the error of sampling them.
    doubt = max(estimate.count_high - estimate.count, estimate.count - estimate.count_low)
    is_good_count = doubt <= _GOOD_COUNT * estimate.count
    in_all = estimate.rate_high - estimate.rate_low
    is_mostly_sampling = estimate.high - estimate.low <= _SMALL_BESIDE_SAMPLING * in_all
    return Advice.ENOUGH if is_good_count or is_mostly_sampling else Advice.CONTINUE


def stated_probability(cell: Diagnosis) -> float | None:
    """To four places. Only a review makes it 0 or 1. The cell comes from `cells_of`."""
    probability: float | None = cell.probability  # type: ignore[attr-defined]
    if probability is None or cell.status == Status.REVIEWED:
        return probability
    return min(max(round(probability, 4), 0.0001), 0.9999)


def ballots_of(cell: Diagnosis) -> list[Ballot]:
    """The cell's votes, from the most for "infected" down. A clinic is not told whose they are."""
    voters = User.objects.in_bulk([player for player, _answer, _weight in cell.ballots])
    ballots = [
        Ballot(Answer(answer), weight, voters[player].is_expert, voters[player].is_simulated)
        for player, answer, weight in cell.ballots
    ]
    return sorted(ballots, key=lambda ballot: -ballot.weight)
