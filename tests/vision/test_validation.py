import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from vision import validation


def evidence(infected, healthy, gap=3.0, seed=0):
    """Labels, and the exact log-likelihood ratios of two normal classes `gap` apart."""
    labels = np.arange(infected + healthy) < infected
    signal = np.random.default_rng(seed).normal(np.where(labels, gap, -gap) / 2)
    return gap * signal, labels


@pytest.mark.parametrize("seed", range(5))
def test_no_patient_is_in_two_folds_and_every_cell_is_in_one(seed):
    rng = np.random.default_rng(seed)
    patients, labels = rng.zipf(1.5, 400) % 23, rng.random(400) < 0.2
    folds = validation.split(labels, patients.tolist(), 4)
    assert folds.by_patient
    assert (np.sum(folds.held, axis=0) == 1).all()
    assert sum(len(set(patients[held])) for held in folds.held) == len(set(patients))


def test_one_patient_with_all_the_parasites_is_split_and_said_to_be():
    labels = np.arange(40) < 10
    folds = validation.split(labels, np.where(labels, "A", "B").tolist(), 4)
    assert not folds.by_patient
    assert all(labels[~held].any() for held in folds.held)


def test_a_class_of_one_cannot_be_validated():
    assert validation.split(np.arange(40) < 1, list(range(40)), 4) is None


def test_a_cells_held_out_score_comes_from_a_learner_that_never_saw_it():
    cells = np.arange(40, dtype=np.float32)
    folds = validation.split(cells < 12, (cells % 7).tolist(), 4)
    remembers = folds.fit(lambda training: lambda rows: np.isin(rows, cells[training]) + 1)
    assert (folds.held_out(remembers, cells) == 1).all()


@pytest.mark.parametrize("infected", [500, 10_000])
def test_calibration_recovers_likelihood_ratios_at_any_prevalence(infected):
    llr, labels = evidence(infected, 10_000)
    slope, intercept = validation.calibrate(4 * llr + 8, labels)
    assert slope == pytest.approx(0.25, abs=0.02)
    assert intercept == pytest.approx(-2, abs=0.25)


def test_a_few_cleanly_separated_cells_give_modest_evidence():
    scores = np.array([50.0, 50, -50, -50])
    slope, intercept = validation.calibrate(scores, scores > 0)
    assert 0 < slope * 50 + intercept < 2


def test_the_auc_counts_ties_as_scikit_learn_does():
    llr, labels = evidence(80, 200, gap=1)
    tied = llr.round()
    assert validation.figures(tied, labels)["auc"] == pytest.approx(roc_auc_score(labels, tied))


def test_only_a_challenger_that_is_no_worse_wins():
    (sharp, labels), (dull, _) = evidence(200, 800), evidence(200, 800, gap=1.5)
    everyone = np.ones(len(labels), bool)
    assert validation.no_worse(sharp, dull, labels, everyone)
    assert validation.no_worse(sharp, sharp, labels, everyone)
    assert not validation.no_worse(dull, sharp, labels, everyone)


def test_a_flood_of_wrong_labels_does_not_win_by_agreeing_with_itself():
    champion, truth = evidence(1000, 1000)
    familiar = np.arange(2000) % 5 == 0
    labels = np.where(familiar, truth, ~truth)
    assert validation.no_worse(-champion, champion, labels, np.zeros(2000, bool))
    assert not validation.no_worse(-champion, champion, labels, familiar)
