import numpy as np
import pytest

from vision.clearing import PARASITES_NEEDED, threshold, unsure_by_paper


def parasites(lowest=-2.0, count=PARASITES_NEEDED):
    return np.linspace(lowest, 5, count).tolist()


def limit(scores, missed_at=()):
    return threshold(scores, [place in missed_at for place in range(len(scores))])


def test_nothing_is_cleared_one_parasite_short():
    assert limit(parasites(count=PARASITES_NEEDED - 1)).value is None


def test_unscored_parasites_support_nothing():
    assert limit([*parasites(count=PARASITES_NEEDED - 1), None]).value is None


def test_the_threshold_lets_every_confirmed_parasite_through():
    assert -3 < limit(parasites(lowest=-2)).value <= -2


def test_a_cell_that_looks_infected_is_never_cleared():
    assert limit(parasites(lowest=4)).value <= 0


def test_one_wrong_review_among_hundreds_does_not_stop_the_clearing():
    assert limit([-7.0, *parasites(lowest=-2, count=300)]).value > -3


@pytest.mark.parametrize("faintest", [-3.5, -7.0])
def test_one_faint_parasite_lowers_the_threshold_only_a_little(faintest):
    assert limit([faintest, *parasites(lowest=-1, count=58)]).value == -2


def test_two_faint_parasites_are_believed():
    assert limit([-4.5, -4.0, *parasites(lowest=1, count=57)]).value == -4.5


def test_a_miss_lowers_the_threshold_well_below_itself():
    lowered = limit([*parasites(lowest=-2, count=300), -4.0], missed_at={300})
    assert (lowered.value, lowered.recent_misses) == (-5, 1)


def test_two_misses_suspend_clearing_until_they_are_old():
    scores = [-3.0, -3.0, *parasites(count=PARASITES_NEEDED - 2)]
    assert limit(scores, missed_at={0, 1}).value is None
    later = limit([*scores, 4.0, 4.0], missed_at={0, 1})
    assert later.recent_misses == 0
    assert later.value <= -3


@pytest.mark.parametrize(("count", "bound"), [(PARASITES_NEEDED, 0.08), (93, 0.05), (400, 0.05)])
def test_the_stated_miss_rate_is_passed_in_under_one_clinic_of_twenty(count, bound):
    rng = np.random.default_rng(0)
    # Uniform scores, so that a threshold's place in the range is its miss rate. The range is so
    # wide that the faintest parasite always counts as an outlier, which is the worst case.
    limits = [limit(rng.uniform(-1e6, 0, count).tolist()).value for _ in range(3000)]
    assert np.mean(1 + np.array(limits) / 1e6 > bound) < 0.057


@pytest.mark.parametrize(
    ("evidence", "to_people"),
    [
        ([-10, 9, 2.9, -2.9, 3.1], [False, False, True, True, False]),
        ([np.nan, 4], [True, False]),
        ([0, 0], [True, True]),
        ([], []),
    ],
)
def test_the_papers_rule_sends_cells_under_30_percent_of_the_top_confidence(evidence, to_people):
    assert unsure_by_paper(evidence).tolist() == to_people
