"""Which model reads a clinic's cells, and how far it may clear them."""

from dataclasses import dataclass

from django.db.models import F, Max, Q, QuerySet

from gameserver.accounts.models import Clinic
from gameserver.cells.models import Cell
from gameserver.machine.models import TrainedModel
from gameserver.questions.models import THIN
from vision.classifiers import FORMAT
from vision.clearing import PARASITES_NEEDED, threshold


@dataclass(frozen=True)
class Clearing:
    threshold: float | None  # A cell whose evidence is below it is cleared. None clears nothing.
    confirmed: int  # The clinic's confirmed parasites, toward the `needed`.
    needed: int
    audited: int  # Cleared cells that went to people anyway.
    missed: int  # Those of them that a reviewer confirmed as infected.
    recent_misses: int  # One lowers the threshold; two suspend it.

    @property
    def is_backing_off(self) -> bool:
        return self.recent_misses > 0


def active_models() -> QuerySet[TrainedModel]:
    return TrainedModel.objects.filter(state=TrainedModel.State.ACTIVE, format=FORMAT)


def model_for(clinic: Clinic | None, question: str = THIN) -> TrainedModel | None:
    """The clinic's own model, or else the site's. Only the sample clinic gets the drawn one."""
    models = active_models().filter(Q(clinic=None) | Q(clinic=clinic), question=question)
    if not (clinic and clinic.is_sample):
        models = models.filter(is_drawn=False)
    return models.order_by("-is_drawn", F("clinic").asc(nulls_last=True)).first()


def versions(question: str = THIN) -> QuerySet[TrainedModel]:
    """Every model that was trained, newest first."""
    return TrainedModel.objects.filter(question=question).select_related("clinic").order_by("-pk")


def usable_versions(question: str = THIN) -> QuerySet[TrainedModel]:
    """Those that this release can read, and that rest on no consent since withdrawn."""
    return versions(question).filter(format=FORMAT).exclude(lenders__shares_cells=False)


def confirmed_parasites(*clinics: Clinic, question: str = THIN) -> QuerySet[Cell]:
    """Those on which a threshold can rest. A deleted slide's have no tile left to score."""
    confirmed = Cell.objects.filter(clinic__in=clinics, question=question, reference=True)
    return confirmed.filter(tile__isnull=False)


def clearing(clinic: Clinic, question: str = THIN) -> Clearing:
    model = model_for(clinic, question)
    cells = Cell.objects.filter(clinic=clinic, question=question)
    # A miss counts even when its slide has been deleted, or the model has yet to score it again.
    parasites = (
        cells.filter(reference=True)
        .filter(Q(tile__isnull=False) | Q(is_audited=True))
        .annotate(confirmation=Max("labels__pk"))
        .order_by("confirmation", "pk")
        .values_list("analysis__model", "analysis__evidence", "is_audited")
    )
    rows = list(parasites)
    scores = [score if model and scorer == model.pk else None for scorer, score, _ in rows]
    missed = [is_audited for _, _, is_audited in rows]
    limit = threshold(scores, missed)
    return Clearing(
        threshold=limit.value,
        confirmed=confirmed_parasites(clinic, question=question).count(),
        needed=PARASITES_NEEDED,
        audited=cells.filter(is_audited=True).count(),
        missed=sum(missed),
        recent_misses=limit.recent_misses,
    )
