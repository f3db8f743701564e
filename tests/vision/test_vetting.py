from collections import Counter

import numpy as np
import pytest

from vision.vetting import Pool, vet


def library(infected=400, healthy=1000):
    """Features that tell the classes apart, their true labels, and 20 patients."""
    truth = np.arange(infected + healthy) < infected
    features = np.random.default_rng(0).normal(size=(len(truth), 4)) + 2.5 * truth[:, None]
    return features.astype(np.float32), truth, (np.arange(len(truth)) % 20).tolist()


def in_pool(vetting, pool):
    return np.array(vetting.pools) == pool


@pytest.fixture(scope="module")
def noisy():
    features, truth, patients = library()
    wrong = np.arange(len(truth)) % 19 == 0
    return vet(features, truth ^ wrong, patients), wrong


def test_wrong_labels_leave_both_pools_and_right_ones_stay(noisy):
    vetting, wrong = noisy
    assert in_pool(vetting, Pool.DOUBTFUL)[wrong].mean() > 0.7
    assert in_pool(vetting, Pool.DOUBTFUL)[~wrong].mean() < 0.03
    assert not in_pool(vetting, Pool.TEACHING)[wrong].any()


def test_teaching_cells_are_plain_and_controls_span_every_difficulty(noisy):
    vetting, _ = noisy
    assert vetting.difficulty[in_pool(vetting, Pool.TEACHING)].max() <= 0.51
    controls = vetting.difficulty[in_pool(vetting, Pool.CONTROL)]
    assert controls.min() < 0.05
    assert controls.max() > 0.9


def test_a_small_library_fills_the_gate_and_keeps_some_controls():
    features, labels, patients = library(infected=45, healthy=330)
    vetting = vet(features, labels, patients)
    sizes = Counter(zip(vetting.pools, labels, strict=True))
    assert sizes[Pool.TEACHING, True] >= 20
    assert sizes[Pool.TEACHING, False] >= 241
    assert min(sizes[Pool.CONTROL, True], sizes[Pool.CONTROL, False]) >= 15
    assert vetting.notices == ()


def test_vetting_again_keeps_revealed_cells_for_teaching(noisy):
    first, wrong = noisy
    features, truth, patients = library()
    revealed = in_pool(first, Pool.TEACHING)
    again = vet(features, truth ^ wrong, np.roll(patients, 1).tolist(), revealed)
    assert in_pool(again, Pool.TEACHING)[revealed].mean() > 0.9


def test_a_library_of_one_class_is_kept_and_said_to_be_unchecked():
    vetting = vet(*library(infected=0, healthy=30))
    assert vetting.trusted.all()
    assert "not checked" in vetting.notices[0]
    assert "Only 0 infected teaching cells" in vetting.notices[-1]
