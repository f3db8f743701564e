"""From a slide's tallies and scores to its estimate and each cell's fate. Arrays only."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fusion import prevalence, stopping
from gameserver.accounts.models import Hybrid
from gameserver.diagnosis.models import Method, Status
from vision.clearing import unsure_by_paper

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

_FLAGS_TO_REJECT = 3


@dataclass(frozen=True)
class Facts:
    """One entry for each cell of a slide. NaN stands for what is not known."""

    votes: Floats
    infected_votes: Floats
    flags: Floats
    informative_votes: Floats
    weight_sum: Floats
    experts_infected: Floats
    experts_healthy: Floats
    machine: Floats
    review: Floats
    shuffle: Floats


@dataclass(frozen=True)
class Decisions:
    """The slide's estimate, then one entry for each cell. Labels are 1, 0 or NaN."""

    estimate: prevalence.Estimate
    status: NDArray[np.str_]
    infected: Floats
    evidence: Floats
    suspicion: Floats
    settled: Floats  # By people alone: what the machine may learn from, and players be checked on.
    wanted: NDArray[np.intp]
    for_experts: Bools
    audited: Bools


def decide(facts: Facts, method: Method, estimate: prevalence.Estimate | None = None) -> Decisions:
    """For a whole slide or, given its `estimate`, for some of its cells."""
    policy, calibration = method.policy, method.calibration
    voted = facts.informative_votes > 0
    reviewed = ~np.isnan(facts.review)
    scores = facts.machine
    cleared, audited = _left_to_machine(facts, method)
    # An audit must be able to contradict the machine, so there the votes stand alone.
    machine = np.where(method.trusts_machine & ~(audited & voted), scores, np.nan)
    evidence = calibration.evidence(facts.weight_sum, facts.informative_votes, machine)
    evidence = np.where(voted | ~np.isnan(machine), evidence, np.nan)

    rejected = _is_rejected(facts) & ~reviewed
    estimate = estimate or prevalence.estimate(
        evidence[~rejected],
        facts.review[~rejected],
        ranking=None if method.trusts_machine else scores[~rejected],
        calibrated=method.is_calibrated,
        min_count=method.min_cells,
        policy=policy,
    )
    prior = estimate.prior
    likely = np.where(
        np.isnan(evidence), np.nan, stopping.p_positive(evidence, prior, policy) > 0.5
    )
    experts, disputed = _experts_say(facts, likely)
    by_experts = ~np.isnan(experts)
    sure = stopping.is_sure(evidence, facts.informative_votes, prior, policy) & ~disputed

    is_open = ~(reviewed | rejected | by_experts | sure | cleared)
    wanted = np.zeros(len(evidence), dtype=np.intp)
    wanted[is_open] = stopping.votes_wanted(
        evidence[is_open],
        facts.informative_votes[is_open],
        facts.votes[is_open],
        prior,
        policy,
        calibration=calibration,
        crowd=method.fit.crowd,
        machine=machine[is_open],
    )
    for_experts = is_open & (wanted == 0)
    # Only people's own count may stop them: a trusted machine's suspects and audits are all read.
    may_stop = method.hybrid != Hybrid.OFF and not method.trusts_machine
    precise = may_stop and prevalence.is_precise(estimate, min_count=method.min_cells)
    spared = is_open & (facts.votes == 0) & precise
    outcomes = {
        Status.REVIEWED: reviewed,
        Status.REJECTED: rejected,
        Status.EXPERT: by_experts,
        Status.SURE: sure,
        Status.MACHINE: cleared,
        Status.UNREAD: spared,
        Status.UNSURE: for_experts,
    }
    alone = calibration.evidence(facts.weight_sum, facts.informative_votes)
    firm = stopping.is_sure(alone, facts.informative_votes, prior, policy) & ~disputed & ~rejected
    ranked_with = np.where(audited & voted, np.nan, scores)
    return Decisions(
        estimate=estimate,
        status=np.select(list(outcomes.values()), list(outcomes), Status.WAITING),
        infected=np.select(
            [reviewed, rejected, by_experts], [facts.review, np.nan, experts], likely
        ),
        evidence=evidence,
        suspicion=calibration.evidence(facts.weight_sum, facts.informative_votes, ranked_with),
        settled=np.select([firm, by_experts], [alone > 0, experts], np.nan),
        wanted=np.select([spared, for_experts], [0, 1], wanted),
        for_experts=for_experts,
        audited=audited,
    )


def _left_to_machine(facts: Facts, method: Method) -> tuple[Bools, Bools]:
    """The cells that the machine settles alone, and those it would but that people audit."""
    scores = facts.machine
    scored = ~np.isnan(scores)
    easy = np.zeros_like(scored)
    if method.hybrid == Hybrid.PAPER and scored.any():
        easy[scored] = ~unsure_by_paper(scores[scored])
        return easy & (facts.votes == 0), np.zeros_like(easy)
    if method.threshold is not None:
        easy = scores < method.threshold
    audited = easy & (facts.shuffle < method.audit_share)
    # A person who has seen a parasite is never overruled by the threshold.
    return easy & ~audited & (facts.infected_votes == 0), audited


def _is_rejected(facts: Facts) -> Bools:
    """Flagged by most of its readers, none of whom saw a parasite."""
    flagged = (facts.flags >= _FLAGS_TO_REJECT) & (2 * facts.flags > facts.votes)
    unsuspected: Bools = facts.infected_votes == 0
    return flagged & unsuspected


def _experts_say(facts: Facts, likely: Floats) -> tuple[Floats, Bools]:
    """The experts' label where they have settled a cell, and where a further one must.

    One expert is enough if they agree with the cell's probability. Otherwise the label needs two
    experts and their majority.
    """
    infected, healthy = facts.experts_infected, facts.experts_healthy
    leading = np.where(infected > healthy, 1.0, 0.0)
    supported = (np.maximum(infected, healthy) >= 2) | (leading == likely)
    settled = (infected != healthy) & supported
    return np.where(settled, leading, np.nan), (infected + healthy > 0) & ~settled
