import pytest

from fusion.reliability import DEFAULT_CROWD
from gameserver.accounts.models import Rule, User
from gameserver.cells.library import assign_pools
from gameserver.cells.models import Cell, Pool
from gameserver.game import crowd
from gameserver.game.models import CrowdFit, Frame, Stage
from gameserver.game.players import skill_of
from tests.factories import configure, make_player
from tests.game.playing import NO_LOOK, mediocre, play, say, work


def test_rates_follow_the_controls_and_their_intervals_narrow(ana):
    play(ana)
    work()
    early = skill_of(ana)
    play(ana, 8)
    work()
    late = skill_of(ana)

    assert DEFAULT_CROWD.sensitivity < early.sensitivity < late.sensitivity
    assert early.sensitivity_low < late.sensitivity_low < late.sensitivity < late.sensitivity_high
    assert late.weight_healthy < early.weight_healthy < 0 < early.weight_infected
    assert set(Frame.objects.values_list("stage", flat=True)) == {Stage.DONE}


def test_missed_parasites_lower_sensitivity_and_not_specificity(ana):
    ben = make_player()
    play(ana, 8)
    play(ben, 8, lambda slot, infected: say(infected and slot.cell % 3 != 0))
    work()

    assert skill_of(ben).sensitivity < 0.8 < skill_of(ana).sensitivity
    assert skill_of(ben).specificity == pytest.approx(skill_of(ana).specificity, abs=0.02)


def test_passing_over_hard_controls_earns_less_than_reading_them(ana):
    ben = make_player()
    play(ana, 8)
    play(ben, 8, lambda slot, infected: say(infected) if slot.cell % 2 else "unsure")
    work()

    assert 0 < skill_of(ben).weight_infected < skill_of(ana).weight_infected - 1


def test_a_batch_weighs_each_player_as_if_alone(ana):
    ben = make_player()
    play(ana, 3)
    play(ben, 3, NO_LOOK["banks"])
    work()

    assert skill_of(ana).tally.false_negatives == skill_of(ben).tally.true_positives == 0
    assert skill_of(ana).tally.true_positives > 3 < skill_of(ben).tally.false_negatives


def test_what_retired_controls_taught_goes_with_them(ana):
    play(ana, 3)
    work()
    controls = Cell.objects.filter(pool=Pool.CONTROL).values_list("pk", flat=True)

    assign_pools(dict.fromkeys(controls, Pool.RETIRED))
    work()

    assert skill_of(ana).controls_read == 0
    assert skill_of(ana).sensitivity == pytest.approx(DEFAULT_CROWD.sensitivity)


def test_simulated_players_shape_the_crowd_only_while_they_are_active(library):
    for _ in range(3):
        play(make_player(is_simulated=True), 5, mediocre)
    work()

    active = crowd.refit()
    User.objects.update(is_active=False)
    retired = crowd.refit()

    assert active.crowd.specificity < DEFAULT_CROWD.specificity
    assert retired.crowd == DEFAULT_CROWD
    assert active.calibration != retired.calibration


@pytest.mark.parametrize("rule", [rule for rule in Rule if rule != Rule.CALIBRATED])
def test_a_change_of_rule_reweighs_everyone_and_gives_no_weight_to_the_blind(ana, rule):
    banker = make_player()
    play(ana, 3)
    play(banker, 3, NO_LOOK["banks"])
    work()
    before = skill_of(ana).weight_infected

    configure(rule=rule)
    work()

    assert CrowdFit.objects.latest("pk").rule == rule
    assert 0 < skill_of(ana).weight_infected != before
    assert skill_of(banker).weight_infected == skill_of(banker).weight_healthy == 0
