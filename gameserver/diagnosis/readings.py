"""Bringing one slide's diagnoses, queue entries and result up to date.

A slide's last few unsure cells take votes for minutes, so a second's frames touch many slides. Of
a large one only the touched cells are judged at once, and the whole a few seconds later.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from django.db import transaction
from django.utils import timezone

from gameserver.accounts.models import Hybrid, SiteSettings
from gameserver.cells.shelves import Shelves
from gameserver.diagnosis import queueing, remembered
from gameserver.diagnosis.ballots import CellTally, tally_votes
from gameserver.diagnosis.decisions import Decisions, Facts, decide
from gameserver.diagnosis.methods import current_method
from gameserver.diagnosis.models import Ending, Method, Phase, Reading, Status
from gameserver.diagnosis.ranking import worklist_rank
from gameserver.diagnosis.screening import history_of
from gameserver.diagnosis.snapshots import Snapshot, snapshot_of, store_changes
from gameserver.jobs.locks import try_lock
from gameserver.slides.actions import lock_slide
from gameserver.slides.models import ReportState, Slide
from gameserver.slides.queries import is_being_cut
from gameserver.sql.bulk import update_rows
from gameserver.sql.statements import together

Recount = Collection[int] | None

_FEW_CELLS = 500  # A slide this small takes little longer to judge whole.
_MANY_CELLS = 5_000  # Past this, judging a slide whole takes long enough for players to feel it.

# How soon a slide is looked at again if no vote comes.
_WHILE_CUTTING = timedelta(seconds=5)
_SOON = timedelta(seconds=20)
_SELDOM = timedelta(minutes=10)


class _Draft(NamedTuple):
    mark: tuple[object, ...]
    method: Method
    cells: Snapshot
    tallies: dict[int, CellTally]
    facts: Facts
    decisions: Decisions


def deadline_from_now(slide: Slide, site: SiteSettings) -> datetime | None:
    if slide.clinic.is_sample:
        return None
    minutes = site.urgent_deadline_minutes if slide.is_urgent else site.deadline_minutes
    return timezone.now() + timedelta(minutes=minutes)


def judge_in_transaction(
    slide_id: int,
    recount: Recount = (),
    *,
    sum_later: bool = False,
    keep_fit: bool = False,
    may_recall: bool = False,
    draft: _Draft | None = None,
) -> Reading | None:
    """Judge a slide after recounting the votes on the cells named, or with None on all.

    With `sum_later`, a large slide's other cells and its result may be left to `diagnosis.sum_up`.
    A person's request says `keep_fit`, since a newer fit of the crowd means recounting every vote.
    `may_recall` lets it start from the cells as this process last saw them.
    Returns None if the slide has been deleted.
    """
    slide = lock_slide(slide_id)
    if slide.deleted_at:
        return None
    site = SiteSettings.current()
    reading = Reading.objects.select_related("clinic", "method__fit").get(slide=slide)
    reading.slide, slide.clinic = slide, reading.clinic
    _keep_closed(reading)
    before, method = _news(reading), reading.method
    is_whole = not (sum_later and _sum_can_wait(reading, site))
    if is_whole or method is None:
        method = current_method(reading, site, keep_fit=keep_fit)

    recalled = remembered.recall(reading) if may_recall and _sum_can_wait(reading, site) else None
    if not (draft and _is_current(draft, reading, method)):
        cells = recalled or snapshot_of(slide_id, None if is_whole else recount)
        draft = _draft(reading, method, cells, recount, is_whole=is_whole)
    written = _store(reading, site, draft, is_whole=is_whole) if draft else []
    if recalled and reading.phase != Phase.READING:
        return judge_in_transaction(slide_id, recount)
    if is_whole and not draft:
        reading.phase = Phase.CUTTING if is_being_cut(slide) else Phase.EMPTY

    if is_whole:
        reading.method, reading.needs_summing, reading.recounted = method, False, []
        _schedule(reading, method)
        reading.rank = worklist_rank(reading)
        # A slide signed while its files were being cut has a report, but has never finished.
        is_told = reading.finished_at is not None or slide.report_state != ReportState.UNSIGNED
        reading.has_news |= (is_told or slide.part_of_id is not None) and _news(reading) != before
        reading.save()
        if may_recall and draft and reading.phase == Phase.READING:
            remembered.remember(reading, draft.cells, written)
    else:
        reading.needs_summing, reading.recounted = True, list({*reading.recounted, *written})
        update_rows(Reading, ["needs_summing", "recounted"], [(slide_id, True, reading.recounted)])
    return reading


# Fusion has a transaction already, and would pay for a savepoint with every slide.
judge_slide = transaction.atomic(judge_in_transaction)


def is_huge(reading: Reading) -> bool:
    return bool(sum(reading.cell_counts.values()) > _MANY_CELLS)


def judge_huge_slide(slide_id: int, *, keep_fit: bool = False) -> None:
    """`judge_slide`, with the slow part done before it locks anything. Not in a transaction.

    SQLite has one lock for all writers, so every player would wait. If the slide changes meanwhile,
    the slow part is done again under the lock.
    """
    with try_lock("diagnosis.fuse", slide_id):  # New votes wait, so as not to spoil the draft.
        own = Reading.objects.filter(slide=slide_id)
        # Any change from now on sets the flag again. Should this process die, a check takes over.
        own.update(needs_summing=False, check_at=timezone.now() + _SOON)
        if reading := own.select_related("slide__clinic", "method__fit").first():
            method = current_method(reading, SiteSettings.current(), keep_fit=keep_fit)
            cells = None if reading.needs_summing else snapshot_of(slide_id)
            draft = _draft(reading, method, cells, (), is_whole=True)
            judge_slide(slide_id, keep_fit=keep_fit, draft=draft)


def _sum_can_wait(reading: Reading, site: SiteSettings) -> bool:
    """Whether some of its cells can be judged alone, by its last method and estimate."""
    method, estimate = reading.method, reading.estimate
    if not (method and estimate) or reading.phase != Phase.READING or is_closed(reading, site):
        return False
    # Screening and the paper's rule both compare each cell's score with all the others.
    compares = reading.screening_values or method.hybrid == Hybrid.PAPER
    return estimate.tasks > _FEW_CELLS and not compares


def _keep_closed(reading: Reading) -> None:
    """A deadline that had passed at the last judging stays passed if the clock is set back."""
    if reading.reads_until and reading.judged_at and reading.reads_until <= reading.judged_at:
        reading.reads_until = min(reading.reads_until, timezone.now())


def _news(reading: Reading) -> tuple[object, ...]:
    figures = reading.screening if reading.is_screened else reading.estimate
    count = figures.count if figures else None
    return reading.phase, reading.verdict, reading.confirmed, count


def _draft(
    reading: Reading, method: Method, cells: Snapshot | None, recount: Recount, *, is_whole: bool
) -> _Draft | None:
    """The slow part of judging, which writes nothing. None if there are no cells."""
    if not cells:
        return None
    named = np.isin(cells.ids, cells.ids if recount is None else list(recount))
    if reading.method and reading.method.fit_id != method.fit_id:
        named |= cells.facts.votes > 0  # A new fit changes the weight of every vote.
    tallies = tally_votes(reading.slide, cells.ids[named].tolist())
    facts, estimate = cells.facts_for(method, tallies), None if is_whole else reading.estimate
    signed = None if reading.slide.report_state == ReportState.UNSIGNED else reading.screening
    decisions = decide(facts, method, estimate, lambda: history_of(reading), signed)
    return _Draft(_mark(reading), method, cells, tallies, facts, decisions)


def _mark(reading: Reading) -> tuple[object, ...]:
    """Whatever changes a slide's cells changes one of these, or the number of cells."""
    return reading.judged_at, reading.check_at, reading.needs_summing, reading.planned_at


def _is_current(draft: _Draft, reading: Reading, method: Method) -> bool:
    is_same = (draft.mark, draft.method) == (_mark(reading), method)
    return is_same and reading.slide.diagnoses.count() == len(draft.cells.ids)


def _store(reading: Reading, site: SiteSettings, draft: _Draft, *, is_whole: bool) -> list[int]:
    """Returns the cells that it wrote to."""
    _, method, cells, tallies, facts, decisions = draft
    # Lost votes reopen their cells. A signed slide is only recounted: signing stopped its reading.
    if cells.has_lost_votes(facts) and reading.slide.report_state == ReportState.UNSIGNED:
        reading.reads_until, reading.ending = deadline_from_now(reading.slide, site), ""
        reading.save(update_fields=["reads_until", "ending"])
    if is_closed(reading, site):
        decisions = replace(decisions, wanted=np.zeros_like(decisions.wanted))
    if is_whole:
        reading.cell_counts = Counter(decisions.status.tolist())
    with together():
        written = queueing.update_queue(reading, cells, facts, decisions)
    if is_whole:
        decisions = _sum_up(reading, method, facts, decisions)
    with together():
        written |= store_changes(cells, tallies, decisions, method)
    return list(cells.ids[written].tolist())


def _sum_up(reading: Reading, method: Method, facts: Facts, decisions: Decisions) -> Decisions:
    """Set the slide's phase and figures. Once it is finished, none of its cells is waiting."""
    _set_phase(reading, facts, decisions)
    if reading.phase == Phase.FINISHED:
        left = np.where(facts.votes > 0, Status.UNSURE, Status.UNREAD)
        status = np.where(decisions.status == Status.WAITING, left, decisions.status)
        decisions = replace(decisions, status=status)
        reading.cell_counts = Counter(status.tolist())
    reading.verdict = _verdict(decisions, method)
    reading.set_figures(decisions.estimate, decisions.screening)
    reading.is_screened = decisions.is_screened
    reading.cells_seen = int(((facts.votes > 0) | ~np.isnan(facts.review)).sum())
    reading.votes = int(facts.votes.sum())
    reading.votes_wanted = int(decisions.wanted.sum())
    reading.confirmed = int(np.nansum(facts.review))
    return decisions


def _verdict(decisions: Decisions, method: Method) -> str:
    found = decisions.screening
    if not (found and decisions.is_screened):
        return decisions.estimate.verdict
    if found.positives:
        return "suspected"
    return "none_seen" if found.is_enough and found.tasks >= method.min_cells else "too_few"


def is_closed(reading: Reading, site: SiteSettings) -> bool:
    # A sample slide closes once the controls are real: beside drawn cells, players would spot them.
    slide = reading.slide
    if slide.clinic.is_sample and not Shelves.of(site, slide.question_id).has_drawn_controls:
        return True
    return reading.reads_until is not None and reading.reads_until <= timezone.now()


def _set_phase(reading: Reading, facts: Facts, decisions: Decisions) -> None:
    if is_being_cut(reading.slide):
        reading.phase, reading.ending = Phase.CUTTING, ""
        return
    reading.ending = _ending(reading, facts, decisions)
    if reading.ending and reading.phase != Phase.FINISHED:
        reading.finished_at = timezone.now()
    reading.phase = Phase.FINISHED if reading.ending else Phase.READING


def _ending(reading: Reading, facts: Facts, decisions: Decisions) -> str:
    """Why the slide is finished, or nothing if it is not."""
    waiting = decisions.status == Status.WAITING
    if not waiting.any():
        return Ending.PRECISE if (decisions.status == Status.UNREAD).any() else Ending.COMPLETE
    if not decisions.wanted.any():
        return Ending.CLOSED
    if (waiting & (facts.votes == 0)).any():
        return ""
    # A result that has been announced is not taken back just because another player turns up.
    if reading.ending == Ending.NO_READERS or not queueing.has_readers(reading.slide):
        return Ending.NO_READERS
    return ""


def _schedule(reading: Reading, method: Method) -> None:
    reading.judged_at = now = timezone.now()
    pause = _pause(reading, method)
    reading.check_at = now + pause if pause else None
    if reading.check_at and reading.reads_until and reading.reads_until > now:
        reading.check_at = min(reading.check_at, reading.reads_until)


def _pause(reading: Reading, method: Method) -> timedelta | None:
    if reading.phase == Phase.CUTTING:
        return _WHILE_CUTTING
    # Slides that came together would otherwise fall due together, and hold up the fusing of votes.
    seldom = _SELDOM * (1 - reading.slide_id % 100 / 200)
    if reading.phase != Phase.READING:
        return seldom if reading.votes_wanted else None
    awaits_model = method.hybrid != Hybrid.OFF and method.machine_version is None
    # A slide can end for lack of readers only once every waiting cell has a vote.
    may_end = reading.votes >= reading.cell_counts[Status.WAITING]
    return _SOON if awaits_model or may_end else seldom
