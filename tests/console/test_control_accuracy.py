import numpy as np
import pytest
from scipy.stats import binomtest

from gameserver.charts import Axis, percent_axis
from gameserver.console.crowd.control_accuracy import ControlVotes, Forecast, score_controls
from gameserver.console.figures import percent
from gameserver.shares import Share


def crowd(cells, players, right, seed=0):
    """Everyone reads every control, and is right independently with the chance `right`."""
    rng = np.random.default_rng(seed)
    player, cell = np.divmod(np.arange(cells * players), cells)
    truth = cell % 2 == 0
    return ControlVotes(cell, player, truth == (rng.random(len(cell)) < right), truth)


@pytest.mark.parametrize(("count", "total"), [(0, 10), (3, 10), (10, 10), (59, 1000)])
def test_a_shares_interval_is_the_exact_one(count, total):
    share, exact = Share(count, total), binomtest(count, total).proportion_ci()
    assert (share.low, share.high) == pytest.approx(exact)


def test_accuracy_by_crowd_size_follows_the_binomial_for_equal_independent_players():
    by_size = dict(score_controls(crowd(1000, 5, 0.8), "calibrated").by_size)
    for size, majority_is_right in ((1, 0.8), (3, 0.896), (5, 0.942)):
        assert by_size[size].accuracy.value == pytest.approx(majority_is_right, abs=0.025)


def test_an_honest_crowds_probabilities_are_borne_out():
    scores = score_controls(crowd(1000, 5, 0.8), "calibrated")
    assert sum(band.total for *_, band in scores.bands) == 1000
    assert scores.sure_errors.total > 300
    assert not scores.sure_errors.is_exceeded


def test_guessers_gain_nothing_from_the_controls_that_they_are_scored_on():
    """Weighed on these very controls, the lucky among 60 guessers would fuse to about 70%."""
    runs = [score_controls(crowd(100, 60, 0.5, seed), "map") for seed in range(6)]
    assert np.mean([run.headline.accuracy.value for run in runs]) < 0.6


def test_a_control_that_one_player_meets_again_has_one_vote():
    once = crowd(100, 1, 0.9)
    thrice = ControlVotes(*(np.tile(column, 3) for column in vars(once).values()))
    scores = score_controls(thrice, "calibrated")
    assert [size for size, _ in scores.by_size] == [1]
    assert not scores.headline


def test_a_forecast_is_exceeded_only_beyond_chance():
    assert not Forecast(0.01, 3, 100).is_exceeded
    assert Forecast(0.01, 6, 100).is_exceeded


def test_only_none_and_all_are_written_as_0_and_100_percent():
    shown = [percent(share) for share in (None, 0, 0.0001, 0.5, 0.9999, 1)]
    assert shown == ["–", "0.0%", "<0.1%", "50.0%", ">99.9%", "100.0%"]


def test_an_axis_takes_in_its_lowest_value_and_keeps_marks_inside_the_plot():
    axis = percent_axis("", 0.83)
    assert [label for _, label in axis.ticks] == ["80%", "85%", "90%", "95%", "100%"]
    assert [axis.share(value) for value in (0.5, 0.9, 1)] == pytest.approx([0, 0.5, 1])
    assert Axis("", [(1, ""), (100, "")], is_log=True).share(10) == pytest.approx(0.5)
