import io

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from tests.vision.smears import drawn_tiles
from vision import classifiers, features, network, odds, paper, trees
from vision.adaptation import adapt
from vision.classifiers import Classifier
from vision.density import decode
from vision.tiles import encode_tile


def points(count, prevalence=0.3, shift=(2.5, 0, 0), seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.random(count) < prevalence
    return (rng.normal(size=(count, 3)) + np.outer(labels, shift)).astype(np.float32), labels


@pytest.fixture(scope="module")
def classifier():
    rows, labels = points(600)
    learners = trees.boost(rows, labels, 30, 0.2), *network.fit(rows, labels)
    return Classifier("default", *learners, doubt=0.4).scaled(0.5)


def test_copied_trees_score_as_scikit_learn_does():
    rows, labels = points(300)
    booster = HistGradientBoostingClassifier(max_iter=10).fit(rows, labels)
    fresh, _ = points(200, seed=1)
    gap = booster.decision_function(fresh) - trees.forest_of(booster)(fresh)
    assert np.ptp(gap) < 1e-9


def test_a_stored_classifier_is_plain_arrays_and_scores_the_same(classifier):
    stored, (rows, _) = classifier.to_bytes(), points(50, seed=1)
    assert all(array.dtype.kind in "ifU" for array in np.load(io.BytesIO(stored)).values())
    assert Classifier.from_bytes(stored).llr(rows).tolist() == classifier.llr(rows).tolist()


def test_a_classifier_of_another_format_is_refused(classifier, monkeypatch):
    stored = classifier.to_bytes()
    monkeypatch.setattr(classifiers, "FORMAT", classifiers.FORMAT + 1)
    with pytest.raises(ValueError, match="format"):
        Classifier.from_bytes(stored)


@pytest.mark.parametrize("doubt", [0, odds.MOST_DOUBT])
def test_evidence_is_bounded_keeps_the_order_and_can_be_undone(doubt):
    raw = np.linspace(-20, 20, 200)
    evidence = odds.to_evidence(raw, doubt)
    assert (np.diff(evidence) > 0).all()
    assert -7 < evidence[0] < evidence[-1] < 5.1
    assert odds.to_raw(evidence, doubt) == pytest.approx(raw, abs=1e-4)


def test_a_laboratorys_own_cells_teach_what_the_library_lacks(classifier):
    elsewhere = {"prevalence": 0.1, "shift": (0.5, 4, 0)}
    rows, labels = points(1200, **elsewhere)
    patients = (np.arange(len(rows)) % 12).tolist()
    local = adapt(classifier, classifier.llr(rows), rows, labels, patients, rows).classifier
    fresh, truth = points(1000, seed=1, **elsewhere)
    assert np.mean((classifier.llr(fresh) > 0)[truth]) < 0.5
    assert np.mean((local.llr(fresh) > 0)[truth]) > 0.9
    assert np.mean((local.llr(fresh) > 0)[~truth]) < 0.1


def test_the_papers_adaboost_learns_what_one_small_tree_cannot():
    rows, _ = points(1500, shift=(0, 0, 0))
    inside = np.linalg.norm(rows, axis=1) < 1.5
    forest = paper.adaboost(rows[:1000], inside[:1000])
    assert np.mean((forest(rows[1000:]) > 0) == inside[1000:]) > 0.92


def test_local_colour_peaks_count_each_windows_two_commonest_colours():
    windows = np.array([[1, 1, 1, 1, 1, 1], [0, 3, 3, 3, 0, 2], [3, 0, 0, 0, 3, 4], [4] * 5 + [2]])
    shares = np.zeros((5, 5))
    shares[np.triu_indices(5)] = paper.local_colour_peaks(windows)
    assert (shares[1, 1], shares[0, 3], shares[2, 4], shares.sum()) == (0.25, 0.5, 0.25, 1)


@pytest.mark.parametrize("name", classifiers.NAMES)
def test_a_tiles_features_are_finite_and_ignore_its_batch(name):
    blank = [encode_tile(np.full((128, 128, 3), level, np.uint8)) for level in (0, 255)]
    tiles = [*drawn_tiles("ring", 2), *blank]
    rows = classifiers.describe(name, tiles)
    assert np.isfinite(rows).all()
    assert rows[1].tolist() == classifiers.describe(name, tiles[1:2])[0].tolist()


def test_the_lamps_colour_moves_the_features_far_less_than_a_parasite():
    (healthy,), (ring,) = drawn_tiles("healthy", 1), drawn_tiles("ring", 1)
    relit = encode_tile((decode(ring)[..., ::-1] * (0.8, 0.9, 1)).astype(np.uint8))
    as_taken, recoloured, other = features.describe([ring, relit, healthy])
    assert np.linalg.norm(recoloured - as_taken) < 0.4 * np.linalg.norm(other - as_taken)
