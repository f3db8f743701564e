"""How the machine's scores and people's votes share a slide."""

from dataclasses import asdict, fields, replace

import numpy as np

from fusion.reliability import DEFAULT_CROWD
from gameserver.accounts.models import Hybrid
from gameserver.diagnosis.decisions import Facts, decide
from gameserver.diagnosis.models import Method, Status
from gameserver.game.models import CrowdFit

CELLS = 2000


def method(**values):
    fit = CrowdFit(crowd_values=asdict(DEFAULT_CROWD), calibration_values={})
    defaults = {
        "sure": 0.99,
        "vote_cap": 12,
        "min_cells": 1000,
        "hybrid": Hybrid.CLEARING,
        "audit_share": 0.05,
        "machine_version": 1,
        "drawn_controls": False,
    }
    return Method(fit=fit, **defaults | values)


def slide(suspects=40):
    """Unread cells, of which the first few look infected to the machine."""
    rng = np.random.default_rng(0)
    blank = Facts(*(np.zeros(CELLS) for _ in fields(Facts)))
    machine = np.where(np.arange(CELLS) < suspects, 5.0, -5.0) + rng.normal(0, 0.5, CELLS)
    review, shuffle = np.full(CELLS, np.nan), rng.random(CELLS)
    return replace(blank, machine=machine, ranking=machine, review=review, shuffle=shuffle)


def vote(facts, cells, infected, count=4):
    facts.votes[cells] = facts.informative_votes[cells] = count
    facts.infected_votes[cells] = count * infected
    facts.weight_sum[cells] = count * (4.0 if infected else -2.5)


def test_without_a_threshold_the_machine_clears_nothing_and_suspects_nothing():
    decisions = decide(slide(), method())
    assert set(decisions.status) == {Status.WAITING}
    assert np.isnan(decisions.evidence).all()
    assert decisions.estimate.verdict == "too_few"
    assert set(np.argsort(-decisions.suspicion)[:40]) == set(range(40))


def test_confirming_the_machines_top_cells_does_not_pass_for_a_fair_sample():
    facts = slide(suspects=20)
    facts.review[:24] = np.arange(24) < 20
    estimate = decide(facts, method()).estimate
    assert 20 <= estimate.count < 200
    assert 20 <= estimate.count_low < 30


def test_with_a_threshold_people_read_the_suspects_and_a_random_share_of_the_rest():
    decisions = decide(slide(), method(threshold=-1.0))
    assert (decisions.wanted[:40] > 0).all()
    assert 70 < decisions.audited.sum() < 130
    assert ((decisions.wanted[40:] > 0) == decisions.audited[40:]).all()
    assert (decisions.status == Status.MACHINE).sum() == CELLS - 40 - decisions.audited.sum()


def test_a_count_that_rests_on_the_machine_alone_spares_no_suspect():
    facts = slide(suspects=400)
    facts.machine[:] *= 1.4
    decisions = decide(facts, method(threshold=-1.0))
    assert (decisions.estimate.verdict, decisions.estimate.read) == ("suspected", 0)
    assert (decisions.wanted[:400] > 0).all()


def test_an_audit_can_contradict_the_machine():
    facts = slide()
    audited = np.flatnonzero(decide(facts, method(threshold=-1.0)).audited)[0]
    vote(facts, audited, infected=True)
    assert decide(facts, method(threshold=-1.0)).infected[audited] == 1


def test_the_machines_own_verdicts_are_never_passed_on_as_settled():
    assert np.isnan(decide(slide(), method(threshold=-1.0)).settled).all()


def test_the_papers_rule_sends_people_only_the_least_sure_cells():
    facts = slide()
    facts.machine[:40] = 6
    facts.machine[100:110] = 0.1
    decisions = decide(facts, method(hybrid=Hybrid.PAPER))
    assert np.flatnonzero(decisions.wanted).tolist() == list(range(100, 110))
    assert decisions.infected[:40].all()


def test_a_large_slide_stops_once_its_count_is_precise_enough():
    facts = slide(suspects=200)
    order = np.argsort(-facts.machine)
    vote(facts, order[:200], infected=True, count=8)
    vote(facts, order[200:1200], infected=False)
    decisions = decide(facts, method())
    assert set(decisions.status[order[1200:]]) == {Status.UNREAD}
    assert decisions.estimate.count_low <= 200 <= decisions.estimate.count_high


def test_a_trusted_machine_alone_rules_nothing_out():
    facts = slide(suspects=0)
    assert decide(facts, method(threshold=0.0)).estimate.verdict == "too_few"
    vote(facts, np.arange(10), infected=False)
    assert decide(facts, method(threshold=0.0)).estimate.verdict == "none_seen"
