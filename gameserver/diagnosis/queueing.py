"""Keeping the queue in step with what a slide's cells want."""

import numpy as np
from django.db.models import Q
from numpy.typing import NDArray
from scipy.special import expit

from gameserver.accounts.models import Audience
from gameserver.cells import queue
from gameserver.diagnosis.decisions import Bools, Decisions, Facts
from gameserver.diagnosis.models import Phase, Reading, Status
from gameserver.diagnosis.snapshots import Snapshot
from gameserver.game.queries import active_skills, unread_by
from gameserver.slides.models import Slide

_NEARLY_FINISHED = 0.2  # Of its cells still waiting.
_PLACES = 2**16  # The steps into which a slide's order of reading is divided.


def update_queue(reading: Reading, cells: Snapshot, facts: Facts, decisions: Decisions) -> Bools:
    """Write only the entries that differ, which are few after one frame. Returns which they are."""
    clinic = reading.slide.clinic
    for_experts = Audience.STAFF if clinic.audience == Audience.STAFF else Audience.EXPERTS
    contested = (facts.infected_votes > 0) & (facts.infected_votes < facts.votes)
    columns = (
        cells.ids,
        _priorities(reading, facts),
        decisions.wanted,
        np.where(decisions.for_experts, for_experts, clinic.audience),
        contested,
    )
    rows = np.array(columns, dtype=object)
    asked, queued = decisions.wanted > 0, cells.requests.astype(bool).any(axis=0)
    differs = (rows[1:] != cells.requests).any(axis=0)
    queue.withdraw(np.sort(cells.ids[queued & ~asked]).tolist())
    queue.change_requests(rows.T[queued & asked & differs].tolist())
    queue.request_votes(reading.slide.question_id, clinic.pk, rows.T[asked & ~queued].tolist())
    written: Bools = (queued != asked) | (asked & differs)
    return written


def has_readers(slide: Slide) -> bool:
    """Whether anyone playing now could still read one of the slide's queued cells."""
    skills = active_skills().filter(question=slide.question_id).order_by("-last_dealt_at")
    if slide.clinic.audience != Audience.CROWD:  # Spares a query for each of the others.
        skills = skills.filter(
            Q(player__user__is_expert=True) | Q(player__user__clinic=slide.clinic)
        )
    return any(
        unread_by(skill).filter(cell__diagnosis__slide=slide).exists()
        for skill in skills.iterator(chunk_size=10)  # The first player usually has one to read.
    )


def _priorities(reading: Reading, facts: Facts) -> NDArray[np.int64]:
    """The sort keys below, packed into one number, the first in the highest bits."""
    slide = reading.slide
    if slide.clinic.is_sample:
        tier = 3
    elif reading.phase == Phase.FINISHED:
        tier = 2  # It has its result, which a newcomer's votes can still improve.
    else:
        tier = 0 if slide.is_urgent else 1
    counts = reading.cell_counts
    far_to_go = counts.get(Status.WAITING, 0) > _NEARLY_FINISHED * sum(counts.values())
    # In the machine's order where there is one, and otherwise at random.
    place = np.where(np.isnan(facts.machine), facts.shuffle, expit(-facts.machine / 4))
    keys = (
        (tier, 4),
        (far_to_go, 2),
        (slide.pk, 2**32),
        (facts.infected_votes == 0, 2),  # A cell in which someone saw a parasite is settled first.
        (np.minimum(facts.votes, 15), 16),  # So a lone player finds unread cells at the front.
        (place * (_PLACES - 1), _PLACES),
    )
    packed = np.zeros(len(place), dtype=np.int64)
    for key, size in keys:
        packed = packed * size + np.asarray(key).astype(np.int64)
    return packed
