"""What people do to a slide, with its reading kept in step."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.core.files import File
from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from gameserver.accounts import audit
from gameserver.accounts.models import Clinic, SiteSettings, User
from gameserver.cells.actions import append_labels, mark_audited
from gameserver.cells.models import LabelSource
from gameserver.diagnosis.models import Diagnosis, Phase, Reading
from gameserver.diagnosis.ranking import worklist_rank
from gameserver.diagnosis.readings import deadline_from_now, is_huge, judge_huge_slide, judge_slide
from gameserver.diagnosis.removing import remove_cells, withdraw_cells
from gameserver.diagnosis.screening import plan_next_page
from gameserver.game import handover
from gameserver.machine import actions as machine_actions
from gameserver.slides import actions as slide_actions
from gameserver.slides.actions import Receipt, lock_live_slide, lock_slide
from gameserver.slides.models import Kind, ReportState, Slide


@transaction.atomic
def open_slide(actor: User | None, clinic: Clinic, **details: Any) -> Slide:
    slide = slide_actions.create_slide(actor, clinic, **details)
    reading = Reading(slide=slide, clinic=clinic)
    reading.rank = worklist_rank(reading)
    reading.save()
    return slide


@transaction.atomic
def part_for(slide: Slide, question: str) -> Slide:
    """The row that holds the slide's cells of a question. It is made when first needed.

    Whoever locks a slide and a part of it locks the slide first.
    """
    if question == slide.question_id:
        return slide
    slide = lock_live_slide(slide.pk)
    shared = {name: getattr(slide, name) for name in ("clinic", "is_urgent", "report_state")}
    part, is_new = slide.parts.get_or_create(question_id=question, defaults=shared)
    if is_new:
        Reading.objects.create(slide=part, clinic=slide.clinic)
        machine_actions.provide_first_model(question)
    return part


def add_files(
    actor: User | None, slide: Slide, files: Sequence[File], kind: Kind = Kind.AUTO
) -> list[Receipt]:
    receipts = slide_actions.add_files(actor, slide, files, kind)
    if any(receipt.status == "accepted" for receipt in receipts):
        await_cutting(slide)
    return receipts


@transaction.atomic
def await_cutting(slide: Slide) -> None:
    lock_slide(slide.pk)
    Reading.objects.filter(slide=slide).update(phase=Phase.CUTTING, check_at=timezone.now())


@transaction.atomic
def edit_slide(actor: User, slide: Slide, **details: Any) -> Slide:
    """Correct a slide's details. A change of urgency moves its deadline, if it is being read."""
    slide = lock_slide(slide.pk)
    was_urgent = slide.is_urgent
    for name, value in details.items():
        setattr(slide, name, value)
    slide.save(update_fields=list(details))
    audit.record(actor, "slide.edited", slide, fields=sorted(details))
    if slide.is_urgent != was_urgent:
        slide.parts.update(is_urgent=slide.is_urgent)
        for each in (slide, *slide.parts.all()):
            still_open = Reading.objects.filter(slide=each, reads_until__gt=timezone.now())
            still_open.update(reads_until=deadline_from_now(each, SiteSettings.current()))
            judge_slide(each.pk, keep_fit=True)
    return slide


@transaction.atomic
def review_cells(actor: User, slide: Slide, labels: Mapping[int, bool | None]) -> Reading | None:
    """Record a person's reading of some of the slide's cells. None takes a review back.

    A cell that a mark added is on the slide only by its review, and so leaves with it.
    A huge slide is judged only after the commit, and gives no reading.
    """
    lock_slide(slide.pk)
    if slide.diagnoses.filter(cell__in=labels).count() != len(labels):
        raise Diagnosis.DoesNotExist
    append_labels(labels, LabelSource.REVIEW, actor)
    mark_audited(_missed_by_machine(slide, labels))
    handover.labels_changed(labels)
    taken_back = [cell for cell, label in labels.items() if label is None]
    unmarked = slide.cells.filter(cell__in=taken_back, is_marked=True)
    remove_cells(slide, list(unmarked.values_list("cell", flat=True)))
    audit.record(actor, "slide.reviewed", slide, cells=len(labels))
    if is_huge(Reading.objects.get(slide=slide)):
        # The review is safe once it is stored, and `sum_up` takes over if what follows fails.
        Reading.objects.filter(slide=slide).update(needs_summing=True)
        transaction.on_commit(lambda: _follow_review(slide.pk), robust=True)
        return None
    reading = judge_slide(slide.pk, keep_fit=True)
    plan_next_page(slide.pk)
    return reading


def _follow_review(slide_id: int) -> None:
    judge_huge_slide(slide_id, keep_fit=True)
    plan_next_page(slide_id)


def _missed_by_machine(slide: Slide, labels: Mapping[int, bool | None]) -> list[int]:
    """A parasite under the threshold is a miss, whether an audit or the reviewer came upon it."""
    missed = slide.diagnoses.filter(
        cell__in=[cell for cell, infected in labels.items() if infected],
        cell__machine_evidence__lt=F("slide__reading__method__threshold"),
    )
    return list(missed.values_list("cell", flat=True))


@transaction.atomic
def stop_reading(slide: Slide) -> Reading | None:
    """Take the slide's cells out of the queue. Votes already dealt still count when they come."""
    lock_slide(slide.pk)
    for part in slide.parts.all():
        stop_reading(part)
    Reading.objects.filter(slide=slide).update(reads_until=timezone.now())
    return judge_slide(slide.pk, keep_fit=True)


def set_report_state(reading: Reading, state: ReportState) -> None:
    """Move the slide on the worklist. The caller holds the slide's lock."""
    reading.slide.report_state = state
    reading.slide.save(update_fields=["report_state"])
    reading.slide.parts.update(report_state=state)
    reading.rank = worklist_rank(reading)
    reading.save(update_fields=["rank"])


def recheck_slides() -> None:
    """Apply changed settings to every slide that players may still read, finished or not."""
    now = timezone.now()
    in_time = Q(reads_until__gt=now) | Q(reads_until=None)
    is_open = in_time & Q(slide__report_state=ReportState.UNSIGNED) & ~Q(phase=Phase.EMPTY)
    Reading.objects.filter(is_open | Q(check_at__isnull=False)).update(check_at=now)


@transaction.atomic
def delete_slide(actor: User, slide: Slide) -> None:
    lock_slide(slide.pk)
    for part in slide.parts.all():
        delete_slide(actor, part)
    withdraw_cells(slide.cells.values_list("cell", flat=True))
    slide.diagnoses.all().delete()
    Reading.objects.filter(slide=slide).delete()
    slide_actions.erase_slide(actor, slide)
