"""Train a challenger, and let it replace the model in use if it does no worse."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from django.db import transaction

from gameserver.accounts.models import Clinic
from gameserver.cells.models import Cell
from gameserver.jobs.child_process import run_apart
from gameserver.machine import actions, child, evidence, lessons, queries, schedule
from gameserver.machine.child import Features, Lessons
from gameserver.machine.models import Scope, Syllabus, TrainedModel, Weights
from gameserver.questions.models import THIN
from gameserver.questions.subjects import subject_of
from gameserver.sql.bulk import update_rows
from vision.classifiers import FORMAT, Trained

_SECONDS = 1800
# Of each class. With fewer, a clinic's held-out figures are too noisy to choose a model by.
_LEAST_FOR_A_CLINIC = 10
_POPULATION = 5000  # Enough to find a prevalence of 1% within a quarter of itself.


def train_library(
    classifier: str | None = None, *, question: str = THIN, drawn: bool = False
) -> TrainedModel | None:
    """Train the site's model on the vetted library. None if there is too little to learn from.

    `classifier` is by default the kind in use. Naming another is a choice, not a contest: the new
    model takes over whatever its figures.
    """
    scope = Scope(question, is_drawn=drawn)
    current = _in_use(scope)
    name = classifier or (current.classifier if current else subject_of(question).classifier)
    with _attempt(scope):
        taught = lessons.sample(scope)
        if not taught.ids:
            return None
        features = evidence.features_of(taught.ids, name)
        tiles = evidence.tiles_in_order(taught.ids)
        trained = run_apart(child.train, name, tiles, features, taught, seconds=_SECONDS)
        if trained is None:
            return None
        lenders = {
            clinic
            for batch in evidence.batches(taught.ids)
            for clinic in Cell.objects.filter(pk__in=batch).values_list("clinic", flat=True)
            if clinic
        }
        model = TrainedModel(**scope.fields)
        return _contest(model, trained, _champion(current, name), taught, features, lenders)


def train_clinic(clinic: Clinic, question: str = THIN) -> TrainedModel | None:
    """Fit the site's model to a clinic's own cells. None if either is still lacking."""
    scope = Scope(question, clinic)
    with _attempt(scope):
        base = (
            queries.usable_versions(question)
            .filter(state=TrainedModel.State.ACTIVE, clinic=None, is_drawn=False)
            .first()
        )
        taught = lessons.sample(scope)
        if base is None or min(taught.labels.sum(), (~taught.labels).sum()) < _LEAST_FOR_A_CLINIC:
            return None
        scorer = evidence.Scorer.of(base)
        evidence.features_of(taught.ids)  # Makes the rows on which the held-out scores will go.
        features = evidence.features_of(taught.ids, base.classifier)
        everything = Cell.objects.filter(**scope.fields, tile__isnull=False)
        fair_sample = list(
            everything.order_by("shuffle").values_list("pk", flat=True)[:_POPULATION]
        )
        trained = run_apart(
            child.adapt,
            scorer.classifier,
            scorer.evidence(taught.ids, features),
            features,
            taught,
            evidence.features_of(fair_sample, base.classifier),
            seconds=_SECONDS,
        )
        if trained is None:
            return None
        champion = _champion(_in_use(scope), base.classifier) or base
        lenders = set(base.lenders.values_list("pk", flat=True)) - {clinic.pk}
        model = TrainedModel(**scope.fields)
        return _contest(model, trained, champion, taught, features, lenders)


@contextmanager
def _attempt(scope: Scope) -> Iterator[None]:
    """Unless it raises, an attempt serves the requests so far, whether or not it gives a model."""
    syllabus = schedule.syllabus_of(scope)
    infected, healthy = lessons.count(lessons.material(scope))
    yield
    with transaction.atomic():
        Syllabus.objects.filter(pk=syllabus.pk).update(
            served=syllabus.requested, infected=infected, healthy=healthy
        )
        _drop_unusable(scope)


def _in_use(scope: Scope) -> TrainedModel | None:
    active = TrainedModel.objects.filter(state=TrainedModel.State.ACTIVE)
    return active.filter(**scope.fields).first()


def _champion(model: TrainedModel | None, classifier: str) -> TrainedModel | None:
    """The model, if it has a title to defend."""
    if model is None:
        return None
    usable = queries.usable_versions(model.question_id)
    return usable.filter(pk=model.pk, classifier=classifier).first()


def _drop_unusable(scope: Scope) -> None:
    """A model that may no longer be used goes even if nothing could be trained in its place."""
    current = _in_use(scope)
    site = _in_use(scope._replace(clinic=None))
    if current and not _champion(current, (site or current).classifier):
        current.state = TrainedModel.State.REPLACED
        current.save(update_fields=["state"])


def _contest(
    model: TrainedModel,
    trained: Trained,
    champion: TrainedModel | None,
    taught: Lessons,
    features: Features,
    lenders: set[int],
) -> TrainedModel:
    """Store the new version, win or lose. Neither side scores a cell that it learned from."""
    defence, familiar = None, np.zeros(len(taught.ids), bool)
    if champion:
        scorer = evidence.Scorer.of(champion)
        defence, familiar = scorer.evidence(taught.ids, features), scorer.learned_from(taught.ids)
    model.figures, wins = run_apart(
        child.judge, trained.held_out, defence, taught.labels, familiar, seconds=_SECONDS
    )
    model.classifier, model.format = trained.classifier.name, FORMAT
    model.state = TrainedModel.State.REJECTED
    model.infected, model.healthy = int(taught.labels.sum()), int((~taught.labels).sum())
    model.patients = len(set(taught.patients) - {""}) + taught.patients.count("")
    model.by_patient = trained.by_patient
    held_out = np.array(
        list(zip(taught.ids, taught.labels, trained.held_out, strict=True)), evidence.HELD_OUT
    )
    with transaction.atomic():
        model.save()
        model.lenders.set(lenders)
        Weights.objects.create(
            model=model, classifier=trained.classifier.to_bytes(), held_out=held_out.tobytes()
        )
        # Consent may have been withdrawn while it was training.
        if wins and queries.usable_versions(model.question_id).filter(pk=model.pk).exists():
            actions.activate(model, None)
            _publish_held_out(model, dict(zip(taught.ids, trained.held_out.tolist(), strict=True)))
    return model


def _publish_held_out(model: TrainedModel, scores: dict[int, float]) -> None:
    if model.clinic:
        # In the same transaction, so that the clinic is never without its threshold.
        evidence.record(model, list(scores), np.array(list(scores.values())))
        return
    # Fusion weighs the machine against players on the controls, by these scores.
    library = lessons.library(model.question_id, drawn=model.is_drawn).values_list("pk", flat=True)
    update_rows(
        Cell, ["machine_evidence"], ((cell, scores[cell]) for cell in library if cell in scores)
    )
