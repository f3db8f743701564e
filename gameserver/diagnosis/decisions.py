"""From a slide's tallies and scores to its estimate and each cell's fate. Arrays only."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from fusion import prevalence, screening, stopping
from gameserver.accounts.models import Hybrid
from gameserver.diagnosis.models import Method, Status
from gameserver.questions.subjects import Subject, subject_of
from vision.clearing import unsure_by_paper

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

_FLAGS_TO_REJECT = 3
_FIRST = 100.0  # Above any log-likelihood ratio.
# A trusted machine's count stands once people have seen this share of it as infected cells.
_SEEN_OF_A_COUNT = 0.8

History = Callable[[], Sequence[screening.Record]]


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
    ranking: Floats
    sample: Floats
    review: Floats
    shuffle: Floats


@dataclass(frozen=True)
class Decisions:
    """The slide's estimate, then one entry for each cell. Labels are 1, 0 or NaN."""

    estimate: prevalence.Estimate
    screening: screening.Screening | None
    is_screened: bool  # The result is the screening's, and not the estimate's.
    status: NDArray[np.str_]
    infected: Floats
    evidence: Floats
    suspicion: Floats
    settled: Floats  # By people alone: what the machine may learn from, and players be checked on.
    wanted: NDArray[np.intp]
    for_experts: Bools
    audited: Bools


def decide(
    facts: Facts,
    method: Method,
    estimate: prevalence.Estimate | None = None,
    history: History = tuple,
    signed: screening.Screening | None = None,
) -> Decisions:
    """For a whole slide or, given its `estimate`, for some cells of one that is not being screened.

    `history` gives the records of the clinic's earlier screenings, and is called only if needed.
    `signed` is the screening of a slide that has a report.
    """
    policy, calibration = method.policy, method.calibration
    subject = subject_of(method.fit.question_id)
    voted = facts.informative_votes > 0
    reviewed = ~np.isnan(facts.review)
    scores = facts.machine
    cleared, audited = _left_to_machine(facts, method)
    # An audit must be able to contradict the machine, so there the votes stand alone.
    machine = np.where(method.trusts_machine & ~(audited & voted), scores, np.nan)
    evidence = calibration.evidence(facts.weight_sum, facts.informative_votes, machine)
    evidence = np.where(voted | ~np.isnan(machine), evidence, np.nan)

    rejected = _is_rejected(facts) & ~reviewed
    screened, is_machines_count = None, False
    if estimate is None:
        counted = Facts(*(column[~rejected] for column in vars(facts).values()))
        is_read = _people_have_read(counted, (cleared | audited)[~rejected], method)
        estimate = _estimate(counted, evidence[~rejected], method, is_read)
        if own := _without_machines_count(counted, estimate, method):
            estimate, is_machines_count = own, True
        # If no player has voted, the reviewer screens as usual, even if the machine clears cells.
        is_read &= not is_machines_count and bool(voted.any() or reviewed.sum() >= method.min_cells)
        is_settled = is_read and (estimate.verdict == "none_seen" or (facts.review == 1).any())
        screened = None if is_settled else _screen(counted, subject, history, signed)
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
    # When the machine clears cells, players read all the others, however precise the count looks.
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
    suspicion = calibration.evidence(facts.weight_sum, facts.informative_votes, ranked_with)
    is_screened = False
    if screened:
        # Screening goes down the machine's ranking, whatever players made of those cells. But no
        # slide is clean while a cell that they take for infected waits for the reviewer.
        accused = voted & (likely == 1) & ~reviewed & ~rejected & (screened.positives == 0)
        in_order = np.where(np.isnan(facts.ranking), suspicion, facts.ranking)
        suspicion = np.where(accused, suspicion + _FIRST, in_order)
        screened = replace(screened, is_enough=screened.is_enough and not accused.any())
        # A few votes, such as late ones after signing, do not take the result from a reviewer.
        is_ahead = reviewed.sum() >= (voted & ~reviewed).sum() or is_machines_count
        is_screened = screened.is_enough or bool(is_ahead and not accused.any())
    return Decisions(
        estimate=estimate,
        screening=screened,
        is_screened=is_screened,
        status=np.select(list(outcomes.values()), list(outcomes), Status.WAITING),
        infected=np.select(
            [reviewed, rejected, by_experts], [facts.review, np.nan, experts], likely
        ),
        evidence=evidence,
        suspicion=suspicion,
        settled=np.select([firm, by_experts], [alone > 0, experts], np.nan),
        wanted=np.select([spared, for_experts], [0, 1], wanted),
        for_experts=for_experts,
        audited=audited,
    )


def _people_have_read(facts: Facts, easy: Bools, method: Method) -> bool:
    """Whether people read as many cells as a count needs, or all that the machine left to them."""
    seen = (facts.votes > 0) | ~np.isnan(facts.review)
    return bool(seen.sum() >= method.min_cells or (seen.any() and (seen | easy).all()))


def _estimate(facts: Facts, evidence: Floats, method: Method, is_read: bool) -> prevalence.Estimate:
    # With no ranking, a reviewer is shown the cells in the order found.
    order = np.zeros(len(evidence)) if np.isnan(facts.ranking).all() else facts.ranking
    in_turn = screening.in_turn(order, facts.review, facts.sample)
    # Reviews made out of order count as a fair sample if this many of them found no parasite.
    is_sample = (~in_turn & (facts.review == 0)).sum() >= min(method.min_cells, len(order) / 2) / 2
    estimate = prevalence.estimate(
        evidence,
        facts.review,
        ranking=None if method.trusts_machine else facts.machine,
        picked=~in_turn & (facts.informative_votes == 0) & ~is_sample,
        calibrated=method.is_calibrated,
        min_count=method.min_cells,
        policy=method.policy,
    )
    # A trusted machine reads every cell, but on its word alone nothing is ruled out.
    is_early = not is_read and estimate.verdict != "suspected"
    return replace(estimate, verdict="too_few") if is_early else estimate


def _without_machines_count(
    facts: Facts, estimate: prevalence.Estimate, method: Method
) -> prevalence.Estimate | None:
    """If the count is mostly the machine's, the estimate with only people's cells as read.

    On unfamiliar cells a machine can take most for infected. That may raise a suspicion, but the
    only figure to report is then the least that people have found. None if the count can stand.
    """
    if not method.trusts_machine or estimate.verdict != "suspected":
        return None
    alone = method.calibration.evidence(facts.weight_sum, facts.informative_votes)
    voted, reviewed = facts.informative_votes > 0, ~np.isnan(facts.review)
    found = np.where(reviewed, facts.review == 1, voted & (alone > 0)).sum()
    if found >= _SEEN_OF_A_COUNT * estimate.count:
        return None
    seen = voted | reviewed
    own = prevalence.estimate(alone[seen], facts.review[seen], calibrated=method.is_calibrated)
    return replace(estimate, read=own.read, count_low=own.count_low)


def _screen(
    facts: Facts, subject: Subject, history: History, signed: screening.Screening | None
) -> screening.Screening | None:
    """None unless some cells are reviewed, and all the others are ranked."""
    unreviewed = np.isnan(facts.review)
    if unreviewed.all() or not unreviewed.any() or np.isnan(facts.ranking[unreviewed]).any():
        return None
    found = screening.screen(
        facts.ranking,
        facts.review,
        sampled=facts.sample,
        history=history(),
        ranked_share=subject.share_cut,
        typical_reach=subject.typical_reach,
    )
    # `history` changes as other slides are reviewed or deleted. That must not undo a signed check.
    checks = attrgetter("tasks", "checked", "positives")
    return signed if signed and signed.is_enough and checks(signed) == checks(found) else found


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
