from django.db.models import Case, F, FloatField, QuerySet, Value, When
from django.db.models.functions import Exp
from scipy.special import logit

from gameserver.diagnosis.models import Diagnosis, Reading, Status


def diagnoses_of(reading: Reading) -> QuerySet[Diagnosis]:
    """The slide's cells, suspects first, each with its `probability` of being infected.

    That is 1 or 0 after a review, and None while nothing is known.
    """
    estimate = reading.estimate
    prior_odds = float(logit(estimate.prior)) if estimate else 0.0
    probability = Case(
        When(status=Status.REVIEWED, infected=True, then=Value(1.0)),
        When(status=Status.REVIEWED, then=Value(0.0)),
        When(status=Status.REJECTED, then=Value(None)),
        default=1.0 / (1.0 + Exp(-F("evidence") - prior_odds)),
        output_field=FloatField(),
    )
    reviewed = Case(
        When(status=Status.REVIEWED, infected=True, then=0),
        When(status=Status.REVIEWED, then=2),
        default=1,
    )
    cells = Diagnosis.objects.filter(slide=reading.slide_id).annotate(probability=probability)
    return cells.order_by(reviewed, "-sample", "-suspicion", "cell")
