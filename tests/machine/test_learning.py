"""Training by itself, versions, and a clinic's threshold, on three stand-in features."""

from statistics import median

import pytest

from gameserver.cells.actions import append_labels, mark_audited, set_settled
from gameserver.cells.models import Cell, LabelSource, Pool
from gameserver.diagnosis.actions import review_cells
from gameserver.diagnosis.models import Diagnosis, Status
from gameserver.diagnosis.readings import judge_slide
from gameserver.jobs.models import Failure
from gameserver.jobs.owed import run_owed
from gameserver.machine import actions, child, lessons, queries, schedule, training
from gameserver.machine.models import Analysis, Census, Scope, TrainedModel
from gameserver.refusal import Refused
from tests.factories import make_clinic, make_clinician, make_slide
from tests.machine.making import add_cells
from vision import adaptation, network, trees, validation, vetting
from vision.classifiers import Classifier, Trained
from vision.odds import to_evidence

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("in_process")]

State = TrainedModel.State


def train_small(name, tiles, features, taught):
    """A few trees, in place of the library's learners, which need the features of real tiles."""
    labels = taught.labels
    folds = validation.split(labels, taught.patients, 2)
    forests = folds.fit(lambda fold: trees.boost(features[fold], labels[fold], 8, 0.6))
    classifier = Classifier(name, forests[0], network.Network.empty(3))
    return Trained(classifier, to_evidence(folds.held_out(forests, features)), folds.by_patient)


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(child, "train", train_small)
    monkeypatch.setattr(vetting, "_ROUNDS", 10)
    monkeypatch.setattr(adaptation, "_ROUNDS", 10)
    monkeypatch.setattr(network, "_EPOCHS", 4)


def catch_up():
    """What the workers do once the next census is due."""
    Census.objects.all().delete()
    run_owed("machine.")
    assert list(Failure.objects.values_list("error", flat=True)) == []


@pytest.fixture
def site_model():
    add_cells(60, 100, pool=Pool.UNVETTED)
    catch_up()
    return queries.model_for(None)


def test_a_loaded_library_is_vetted_and_trained_on_once_by_itself(site_model):
    assert site_model.by_patient
    assert site_model.figures["auc"] > 0.95
    assert not Cell.objects.filter(pool=Pool.UNVETTED).exists()
    catch_up()
    assert list(queries.versions()) == [site_model]


def test_a_model_that_does_worse_is_stored_but_not_used(site_model):
    ids = add_cells(150, 150, pool=Pool.CONTROL, labelled=False)
    append_labels({cell: cell not in ids[:150] for cell in ids}, LabelSource.PUBLISHED)
    catch_up()
    assert queries.versions().first().state == State.REJECTED
    assert queries.model_for(None) == site_model


def test_a_rollback_restores_the_version_before_and_can_be_undone(site_model):
    second = training.train_library()
    assert queries.model_for(None) == second != site_model
    actions.roll_back(second, None)
    catch_up()
    assert queries.model_for(None) == site_model
    with pytest.raises(Refused, match="no earlier version"):
        actions.roll_back(site_model, None)
    with pytest.raises(Refused, match="not in use"):
        actions.roll_back(second, None)
    actions.activate(second, None)
    assert list(queries.active_models()) == [second]


def test_a_model_of_an_older_format_is_replaced_by_itself(site_model):
    TrainedModel.objects.update(format=0)
    assert queries.model_for(None) is None
    catch_up()
    assert queries.model_for(None).pk > site_model.pk
    with pytest.raises(Refused, match="older format"):
        actions.activate(site_model, None)


def test_the_machine_never_learns_from_its_own_verdicts(site_model):
    clinic = make_clinic(shares_cells=True)
    ids = add_cells(30, 120, clinic=clinic, labelled=False)
    actions.score(ids)
    catch_up()
    assert Cell.objects.get(pk=ids[0]).machine_evidence > 0
    assert list(queries.versions()) == [site_model]
    set_settled({ids[0]: True, ids[1]: True})
    append_labels({ids[1]: False}, LabelSource.REVIEW)
    taught = lessons.sample(Scope(clinic=clinic))
    assert (taught.ids, taught.labels.tolist()) == (ids[:2], [True, False])


def test_a_clinic_gets_its_own_model_from_its_own_cells(site_model):
    clinic, other = make_clinic(), make_clinic()
    add_cells(60, 200, sign=1, clinic=clinic)
    catch_up()
    own = queries.model_for(clinic)
    assert own.clinic == clinic
    assert queries.model_for(other) == queries.model_for(None) == site_model
    new = add_cells(20, 20, sign=1, clinic=clinic, labelled=False)
    actions.score(new)
    scores = dict(Cell.objects.filter(pk__in=new).values_list("pk", "machine_evidence"))
    assert min(scores[cell] for cell in new[:20]) > median(scores[cell] for cell in new[20:])
    actions.roll_back(own, None)
    catch_up()
    assert queries.model_for(clinic) == site_model


def test_withdrawn_consent_retires_the_model_that_rested_on_it(site_model):
    clinic = make_clinic(shares_cells=True)
    add_cells(60, 100, sign=1, clinic=clinic)
    catch_up()
    assert list(queries.model_for(None).lenders.all()) == [clinic]
    clinic.shares_cells = False
    clinic.save()
    catch_up()
    assert not queries.model_for(None).lenders.exists()


def test_a_model_of_drawn_cells_reads_only_the_sample_clinics():
    add_cells(30, 30, pool=Pool.UNVETTED, is_drawn=True)
    catch_up()
    assert queries.model_for(make_clinic(is_sample=True)).is_drawn
    real = add_cells(1, 1, clinic=make_clinic(), labelled=False)
    actions.score(real)
    assert not Cell.objects.filter(pk__in=real, machine_evidence__isnull=False).exists()


def test_a_request_made_during_training_is_not_lost(site_model, monkeypatch):
    def interrupted(*arguments):
        schedule.request(Scope())
        return train_small(*arguments)

    monkeypatch.setattr(child, "train", interrupted)
    training.train_library()
    assert schedule.due().filter(clinic=None).exists()


def test_clearing_starts_at_59_parasites_and_backs_off_on_misses(site_model):
    clinic = make_clinic()
    add_cells(58, 0, clinic=clinic)
    catch_up()
    progress = queries.clearing(clinic)
    assert (progress.threshold, progress.confirmed, progress.needed) == (None, 58, 59)

    add_cells(1, 0, clinic=clinic)
    catch_up()
    start = queries.clearing(clinic).threshold
    assert start <= min(Analysis.objects.filter(cell__clinic=clinic).values_list("evidence"))[0]
    assert queries.clearing(make_clinic()).threshold is None

    first, second = add_cells(0, 2, clinic=clinic, labelled=False)
    actions.score([first, second])
    mark_audited([first, second])
    assert queries.clearing(clinic).threshold == start
    append_labels({first: True}, LabelSource.REVIEW)
    lowered = queries.clearing(clinic)
    assert lowered.is_backing_off
    assert lowered.threshold < min(start, Cell.objects.get(pk=first).machine_evidence)
    append_labels({second: True}, LabelSource.REVIEW)
    suspended = queries.clearing(clinic)
    assert (suspended.threshold, suspended.audited, suspended.missed) == (None, 2, 2)


def test_a_cleared_parasite_that_a_clinician_finds_outside_the_audit_is_a_miss(site_model):
    clinician = make_clinician()
    add_cells(59, 0, clinic=clinician.clinic)
    catch_up()
    slide = make_slide(clinician.clinic, healthy=0)
    suspect, cleared, *_ = cells = add_cells(1, 5, clinic=clinician.clinic, labelled=False)
    Cell.objects.filter(pk__in=cells).update(shuffle=0.5)  # Outside the audited share.
    Diagnosis.objects.bulk_create(Diagnosis(cell_id=cell, slide=slide) for cell in cells)
    judge_slide(slide.pk)
    run_owed("diagnosis.")
    assert Diagnosis.objects.get(cell=cleared).status == Status.MACHINE

    review_cells(clinician, slide, {suspect: True})
    assert queries.clearing(clinician.clinic).missed == 0
    review_cells(clinician, slide, {cleared: True})

    after = queries.clearing(clinician.clinic)
    assert (after.missed, after.is_backing_off) == (1, True)


def test_a_confirmed_parasite_is_scored_by_a_model_that_did_not_learn_from_it(site_model):
    clinic = make_clinic()
    ids = add_cells(60, 200, sign=1, clinic=clinic)
    catch_up()
    own = queries.model_for(clinic)
    held_out = dict(Analysis.objects.filter(model=own).values_list("cell", "evidence"))
    assert held_out.keys() == set(ids)
    actions.score(ids)
    assert dict(Cell.objects.filter(pk__in=ids).values_list("pk", "machine_evidence")) == held_out


def test_a_teaching_cell_that_turns_doubtful_never_becomes_a_control(site_model):
    cell = Cell.objects.filter(pool=Pool.TEACHING, reference=True).first()
    append_labels({cell.pk: False}, LabelSource.PUBLISHED)
    actions.vet_library()
    cell.refresh_from_db()
    assert cell.pool == Pool.RETIRED
