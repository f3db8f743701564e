"""Vet the library, score cells, and choose among the models."""

from collections.abc import Iterable

from django.db import transaction

from gameserver.accounts import audit
from gameserver.accounts.models import Clinic, SiteSettings, User
from gameserver.cells.actions import set_machine_evidence
from gameserver.cells.library import assign_pools
from gameserver.cells.models import Cell, LabelSource, Pool
from gameserver.jobs.child_process import run_apart
from gameserver.jobs.owed import wake
from gameserver.machine import child, evidence, lessons, queries, schedule
from gameserver.machine.models import Analysis, Scope, TrainedModel, Weights
from gameserver.questions.models import THIN
from gameserver.questions.subjects import subject_of
from gameserver.refusal import Refused
from vision.classifiers import FORMAT

_VETTING_SECONDS = 1800


def vet_library(question: str = THIN) -> list[str]:
    """Sort the library into its pools, and ask for training if it has new cells.

    Returns notices of what the real library, or else the drawn one, is too small for.
    """
    notices: list[str] = []
    for drawn in (True, False):
        cells = lessons.library(question, drawn=drawn)
        # Drawn labels are known, so their pools never need a second look.
        if (cells.filter(pool=Pool.UNVETTED) if drawn else cells).exists():
            notices = _vet(question, drawn)
    return notices


def _vet(question: str, drawn: bool) -> list[str]:
    cells = lessons.library(question, drawn=drawn)
    before = dict(cells.values_list("pk", "pool"))
    taught = lessons.lessons_of(cells)
    revealed = [before.get(cell) == Pool.TEACHING for cell in taught.ids]
    features = evidence.features_of(taught.ids)
    verdicts = run_apart(child.vet, features, taught, revealed, seconds=_VETTING_SECONDS)
    with transaction.atomic():
        # Read again: an admin may have confirmed or retired a cell in the meantime.
        now = dict(cells.select_for_update().order_by("pk").values_list("pk", "pool"))
        vouched = cells.filter(labels__source__in=[LabelSource.ADMIN, LabelSource.DRAWN])
        certain = set(vouched.values_list("pk", flat=True))
        set_machine_evidence(zip(taught.ids, verdicts.llr, verdicts.difficulty, strict=True))
        assign_pools(
            {
                cell: _pool(Pool(now[cell]), Pool(verdict), cell in certain)
                for cell, verdict in zip(taught.ids, verdicts.pools, strict=True)
                if cell in now
            }
        )
        if Pool.UNVETTED in before.values():
            schedule.request(Scope(question, is_drawn=drawn))
            wake("machine.train")
    return verdicts.notices


def _pool(current: Pool, verdict: Pool, is_certain: bool) -> Pool:
    if current == Pool.HARD:
        return current  # People have vouched for it, however it looks to the machine.
    if current == Pool.TEACHING and verdict != Pool.TEACHING:
        return Pool.RETIRED  # Players have seen its label, so it can never be a control.
    return Pool.CONTROL if is_certain and verdict == Pool.DOUBTFUL else verdict


def score(cell_ids: Iterable[int]) -> None:
    """Write each cell's evidence and difficulty. Cells that no model may read are left alone."""
    by_clinic: dict[tuple[str, int | None], list[tuple[int, bool]]] = {}
    for batch in evidence.batches(list(cell_ids)):
        cells = Cell.objects.filter(pk__in=batch, tile__isnull=False).order_by("pk")
        rows = cells.values_list("pk", "question", "clinic", "is_drawn")
        for cell, question, clinic_id, is_drawn in rows:
            by_clinic.setdefault((question, clinic_id), []).append((cell, is_drawn))

    for (question, owner), members in by_clinic.items():
        model = queries.model_for(Clinic.objects.get(pk=owner) if owner else None, question)
        if model is None:
            continue
        scorer = evidence.Scorer.of(model)
        readable = [cell for cell, is_drawn in members if is_drawn or not model.is_drawn]
        for batch in evidence.batches(readable):
            scores = evidence.analyse(model, scorer, batch)
            difficulty = scorer.difficulty(scores)
            set_machine_evidence(zip(batch, scores.tolist(), difficulty.tolist(), strict=True))


@transaction.atomic
def provide_first_model(question: str) -> None:
    """If the question has no model, install its built-in classifier, which needs no library."""
    first = subject_of(question).first_classifier
    schedule.syllabus_of(scope := Scope(question), lock=True)
    if first is None or queries.model_for(None, question):
        return
    in_use = {**scope.fields, "state": TrainedModel.State.ACTIVE}
    TrainedModel.objects.filter(**in_use).update(state=TrainedModel.State.REPLACED)  # Too old.
    classifier = first()
    untaught = {"infected": 0, "healthy": 0, "patients": 0, "by_patient": False, "figures": {}}
    model = TrainedModel.objects.create(
        **in_use, **untaught, classifier=classifier.name, format=FORMAT
    )
    Weights.objects.create(model=model, classifier=classifier.to_bytes(), held_out=b"")


def erase(cell_ids: Iterable[int]) -> None:
    """Forget the cells' features. `cell_ids` may be a queryset of ids."""
    Analysis.objects.filter(cell__in=cell_ids).delete()


@transaction.atomic
def request_training(actor: User) -> None:
    if not lessons.can_train_site():
        raise Refused(
            "There are no real cells to train on yet. Load a library first.", "nothing_to_learn"
        )
    schedule.request(Scope())
    audit.record(actor, "model.training_requested", SiteSettings.current())
    wake("machine.train")


@transaction.atomic
def activate(model: TrainedModel, actor: User | None) -> None:
    """Put a version in use, in place of the one that the site or its clinic has now."""
    if not queries.usable_versions(model.question_id).filter(pk=model.pk).exists():
        raise Refused(
            "This version cannot be used: it is of an older format, or it learned from a clinic "
            "that no longer shares its cells.",
            "unusable_model",
        )
    _take_turns(model)
    peers = TrainedModel.objects.filter(**Scope.of(model).fields)
    peers.filter(state=TrainedModel.State.ACTIVE).update(state=TrainedModel.State.REPLACED)
    model.state = TrainedModel.State.ACTIVE
    model.save(update_fields=["state"])
    audit.record(actor, "model.activated", model)
    if model.clinic is None and not model.is_drawn:
        schedule.request_clinics(model.question_id)


@transaction.atomic
def roll_back(model: TrainedModel, actor: User | None) -> None:
    """Withdraw the version in use. The one before returns, or for a clinic the site's."""
    _take_turns(model)
    model.refresh_from_db()
    if model.state != TrainedModel.State.ACTIVE:
        raise Refused("This version is not in use.", "not_active")
    peers = queries.usable_versions(model.question_id).filter(**Scope.of(model).fields)
    previous = peers.filter(state=TrainedModel.State.REPLACED, pk__lt=model.pk).first()
    if previous is None and model.clinic is None:
        raise Refused("There is no earlier version to go back to.", "no_earlier_model")
    model.state = TrainedModel.State.ROLLED_BACK
    model.save(update_fields=["state"])
    audit.record(actor, "model.rolled_back", model)
    if previous:
        activate(previous, actor)


def _take_turns(model: TrainedModel) -> None:
    """Wait for any other change to the models of the same site or clinic."""
    schedule.syllabus_of(Scope.of(model), lock=True)
