import numpy as np
import pytest
from scipy.stats import binomtest

from fusion.prevalence import estimate, is_precise

CELLS = 2000
# Classes this many deviations apart are confused on 1% of tasks, as by the paper's crowd.
SEPARATION = 4.65


def read(positives, rng, tasks=CELLS):
    """Exact log-likelihood ratios. The positives come first."""
    return SEPARATION * rng.normal(np.where(np.arange(tasks) < positives, 0.5, -0.5) * SEPARATION)


def reviewed(positives, tasks):
    return estimate(np.full(tasks, np.nan), np.arange(tasks) < positives)


@pytest.mark.parametrize(("positives", "tasks"), [(0, 2000), (1, 1000), (20, 1000), (50, 50)])
def test_known_labels_give_the_count_and_the_clopper_pearson_interval(positives, tasks):
    found, exact = reviewed(positives, tasks), binomtest(positives, tasks).proportion_ci()
    assert (found.count_low, found.count, found.count_high) == (positives,) * 3
    assert (found.rate_low, found.rate_high) == pytest.approx(tuple(exact), rel=0.1, abs=1e-6)


def test_no_parasite_in_2000_cells_still_allows_7500_a_microlitre():
    found = reviewed(0, 2000)
    assert (found.verdict, found.read) == ("none_seen", 2000)
    assert found.upper_bound * 5e6 == pytest.approx(7500, rel=0.02)


def test_reading_errors_alone_do_not_make_a_batch_suspected(rng):
    batches = [read(0, rng) for _ in range(40)]
    found = [estimate(evidence, calibrated=True) for evidence in batches]
    assert all((evidence > 0).sum() > 5 for evidence in batches)
    assert np.mean([each.verdict == "none_seen" for each in found]) >= 0.9
    assert all(each.upper_bound > reviewed(0, CELLS).upper_bound for each in found)


def test_intervals_cover_the_actual_count(rng):
    counts = np.rint(CELLS * 10 ** rng.uniform(-2.3, -0.5, 60))
    found = [(count, estimate(read(count, rng), calibrated=True)) for count in counts]
    assert {each.verdict for _, each in found} == {"suspected"}
    assert np.mean([each.count_low <= count <= each.count_high for count, each in found]) >= 0.9
    assert np.median([abs(each.count / count - 1) for count, each in found]) < 0.1


def test_uncalibrated_evidence_gives_a_wider_interval(rng):
    evidence = read(100, rng)
    own, default = (estimate(evidence, calibrated=flag) for flag in (True, False))
    assert default.high - default.low > own.high - own.low


def test_too_few_cells_never_hide_a_parasite():
    assert reviewed(0, 999).verdict == "too_few"
    assert reviewed(0, 1000).verdict == "none_seen"
    assert reviewed(1, 30).verdict == "suspected"


def test_weak_evidence_and_a_doubtful_suspect_are_inconclusive():
    assert estimate(np.tile([0.1, -0.1], 1000)).verdict == "inconclusive"
    verdicts = [estimate([top, *[-8] * 1999], calibrated=True).verdict for top in (5, 11.5, 14)]
    assert verdicts == ["none_seen", "inconclusive", "suspected"]


@pytest.mark.parametrize("evidence", [[], [np.nan] * 3000, [0] * 3000])
def test_nothing_read_rules_nothing_out(evidence):
    found = estimate(evidence)
    assert (found.verdict, found.read, found.low, found.upper_bound) == ("too_few", 0, 0, 1)


def test_the_prior_is_the_batchs_own_but_floored(rng):
    assert estimate(read(0, rng)).prior == 0.02
    assert estimate(read(440, rng)).prior == pytest.approx(0.22, abs=0.015)


def test_a_fair_sample_speaks_for_the_unread_tasks(rng):
    evidence = rng.permutation(read(400, rng, 4000))
    half, whole = estimate(np.where(np.arange(4000) < 2000, evidence, np.nan)), estimate(evidence)
    assert (half.tasks, half.read) == (4000, 2000)
    assert half.count_low < whole.count_low < 400 < whole.count_high < half.count_high
    assert is_precise(half)
    assert not is_precise(half, within=0.02)


def test_reading_never_stops_early_on_a_batch_that_looks_clean():
    assert not is_precise(reviewed(0, 5000))


def test_tasks_read_in_a_machines_order_are_not_taken_for_a_fair_sample(rng):
    scores = read(100, rng)
    known = np.where(scores >= np.sort(scores)[-200], np.arange(CELLS) < 100, np.nan)
    unread = np.full(CELLS, np.nan)
    ranked = estimate(unread, known, ranking=scores)
    assert estimate(unread, known).count > 900
    assert ranked.count_low <= 100 <= ranked.count_high < 300


def test_an_untrusted_machine_cannot_make_a_batch_suspected(rng):
    known = np.where(np.arange(CELLS) < 24, 0, np.nan)
    found = estimate(np.full(CELLS, np.nan), known, ranking=np.sort(read(500, rng))[::-1])
    assert (found.verdict, found.count) == ("too_few", 0)
    assert found.upper_bound > 0.1


def test_any_batch_gives_ordered_figures_whatever_its_order(rng):
    for _ in range(60):
        tasks = int(rng.choice([1, 2, 10, 300]))
        evidence = rng.choice(
            [np.nan, -np.inf, -4, -1, 0.5, 6, np.inf], tasks, p=rng.dirichlet([0.4] * 7)
        )
        known = rng.choice([np.nan, 0, 1], tasks, p=rng.dirichlet([1, 0.2, 0.2]))
        ranking = rng.normal(0, 5, tasks) if rng.random() < 0.4 else np.full(tasks, np.nan)
        found = estimate(evidence, known, ranking=ranking)
        assert (known == 1).sum() <= found.count_low <= found.count <= found.count_high
        assert found.count_high <= tasks - (known == 0).sum()
        assert 0 <= found.rate_low <= found.low <= found.high <= found.rate_high <= 1
        assert 0 <= found.p_any <= 1
        backwards = estimate(evidence[::-1], known[::-1], ranking=ranking[::-1])
        assert (backwards.verdict, backwards.count) == (found.verdict, found.count)


def test_bad_labels_and_uneven_columns_are_refused():
    with pytest.raises(ValueError, match="only 0 and 1"):
        estimate([1.0], [2])
    with pytest.raises(ValueError, match="same length"):
        estimate([1.0, 2.0], [1])
