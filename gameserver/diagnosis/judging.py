"""Bringing one slide's diagnoses, queue entries and result up to date."""

from collections import Counter
from collections.abc import Collection
from dataclasses import asdict, fields, replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from django.db import transaction
from django.utils import timezone
from numpy.typing import NDArray

from gameserver.accounts.models import Hybrid, SiteSettings
from gameserver.cells import actions as cell_actions
from gameserver.cells.bulk import update_rows
from gameserver.cells.shelves import has_drawn_controls
from gameserver.diagnosis import queueing
from gameserver.diagnosis.deciding import Decisions, Facts, Floats, decide
from gameserver.diagnosis.methods import current_method
from gameserver.diagnosis.models import Diagnosis, Ending, Method, Phase, Reading, Status
from gameserver.diagnosis.ranking import worklist_rank
from gameserver.diagnosis.tallying import tally_votes
from gameserver.game import handover
from gameserver.slides.actions import lock_slide
from gameserver.slides.models import ReportState, Slide
from gameserver.slides.queries import is_being_cut

# How soon a slide is looked at again if no vote comes.
_WHILE_CUTTING = timedelta(seconds=5)
_SOON = timedelta(seconds=20)
_SELDOM = timedelta(minutes=10)
_ON_THE_CELL = {
    "machine": "cell__machine_evidence",
    "review": "cell__reference",
    "shuffle": "cell__shuffle",
}
_FACTS = [_ON_THE_CELL.get(field.name, field.name) for field in fields(Facts)]
_PAST = ["infected", "evidence", "suspicion", "cell__settled", "cell__is_audited"]


def deadline_from_now(slide: Slide, site: SiteSettings) -> datetime | None:
    if slide.clinic.is_sample:
        return None
    minutes = site.urgent_deadline_minutes if slide.is_urgent else site.deadline_minutes
    return timezone.now() + timedelta(minutes=minutes)


@transaction.atomic
def judge_slide(slide_id: int, recount: Collection[int] | None = ()) -> Reading | None:
    """Judge a slide after recounting the votes on the cells named, or with None on all.

    Returns None if the slide has been deleted.
    """
    slide = lock_slide(slide_id)
    if slide.deleted_at:
        return None
    site = SiteSettings.current()
    reading = Reading.objects.select_related("method").get(slide=slide)
    reading.slide = slide
    before = _news(reading)
    method = current_method(reading, site)
    if reading.method and reading.method.fit_id != method.fit_id:
        recount = None  # The weights and the calibration belong together.
    if (recount is None or recount) and tally_votes(slide, recount):
        reading.reads_until = deadline_from_now(slide, site)  # A lost vote reopens its cell.
        reading.ending = ""
    reading.method = method

    rows = Diagnosis.objects.filter(slide=slide).values_list("cell", "status", *_FACTS, *_PAST)
    columns: list[Any] = list(zip(*rows, strict=True))
    if columns:
        _judge_cells(reading, method, site, columns)
    else:
        reading.phase = Phase.CUTTING if is_being_cut(slide) else Phase.EMPTY
    _schedule(reading, method)
    reading.rank = worklist_rank(reading)
    # A slide that was signed while its files were being cut has a report, but has never finished.
    is_told = reading.finished_at is not None or slide.report_state != ReportState.UNSIGNED
    reading.has_news |= is_told and _news(reading) != before
    reading.save()
    return reading


def _news(reading: Reading) -> tuple[object, ...]:
    count = (reading.estimate_values or {}).get("count")
    return reading.phase, reading.verdict, reading.confirmed, count


def _judge_cells(reading: Reading, method: Method, site: SiteSettings, columns: list[Any]) -> None:
    cell_ids, past_status = np.array(columns[0]), np.array(columns[1])
    numbers = np.array(columns[2:], dtype=float)
    facts = Facts(*numbers[: len(_FACTS)])
    if method.hybrid == Hybrid.OFF:
        facts = replace(facts, machine=np.full(len(cell_ids), np.nan))
    decisions = decide(facts, method)

    if _is_closed(reading, site):
        decisions = replace(decisions, wanted=np.zeros_like(decisions.wanted))
    queueing.update_queue(reading, cell_ids, facts, decisions)
    _set_phase(reading, facts, decisions)
    if reading.phase == Phase.FINISHED:
        left = np.where(facts.votes > 0, Status.UNSURE, Status.UNREAD)
        status = np.where(decisions.status == Status.WAITING, left, decisions.status)
        decisions = replace(decisions, status=status)

    _store_cells(cell_ids, decisions, method, past_status, numbers[len(_FACTS) :])
    reading.verdict = decisions.estimate.verdict
    reading.estimate_values = asdict(decisions.estimate)
    reading.cell_counts = Counter(decisions.status.tolist())
    reading.votes = int(facts.votes.sum())
    reading.votes_wanted = int(decisions.wanted.sum())
    reading.confirmed = int(np.nansum(facts.review))


def _is_closed(reading: Reading, site: SiteSettings) -> bool:
    # Among real controls a drawn cell would stand out, and so would the controls.
    if reading.slide.clinic.is_sample and not has_drawn_controls(site):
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
    # Its last readers may leave, but that ends it only once every waiting cell has a vote.
    may_end = reading.votes >= reading.cell_counts[Status.WAITING]
    return _SOON if awaits_model or may_end else seldom


def _store_cells(
    cell_ids: NDArray[np.int64],
    new: Decisions,
    method: Method,
    past_status: NDArray[np.str_],
    past: Floats,
) -> None:
    """Write the rows that differ."""
    infected, evidence, suspicion, settled, audited = past
    changed = (
        (new.status != past_status)
        | _differs(new.infected, infected)
        | _differs(new.evidence, evidence)
        | _differs(new.suspicion, suspicion)
    )
    columns = (
        cell_ids[changed].tolist(),
        new.status[changed].tolist(),
        _or_none(new.infected[changed], bool),
        _or_none(new.evidence[changed], float),
        new.suspicion[changed].tolist(),
    )
    update_rows(
        Diagnosis,
        ["status", "infected", "evidence", "suspicion", "method"],
        ((*row, method.pk) for row in zip(*columns, strict=True)),
    )
    moved = _differs(new.settled, settled)
    labels = _or_none(new.settled[moved], bool)
    cell_actions.set_settled(dict(zip(cell_ids[moved].tolist(), labels, strict=True)))
    handover.labels_changed(cell_ids[moved].tolist())
    cell_actions.mark_audited(cell_ids[new.audited & (audited == 0)].tolist())


def _differs(new: Floats, old: Floats) -> NDArray[np.bool_]:
    return ~np.isclose(new, old, rtol=0, atol=1e-9, equal_nan=True)


def _or_none(values: Floats, kind: type) -> list[Any]:
    return [None if value != value else kind(value) for value in values.tolist()]  # NaN != NaN
