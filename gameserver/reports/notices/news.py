"""Deciding what a clinic must be told when a slide finishes or its result changes."""

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from gameserver.accounts import audit
from gameserver.accounts.models import Role, User
from gameserver.diagnosis.actions import set_report_state
from gameserver.diagnosis.models import Phase, Reading
from gameserver.diagnosis.ranking import worklist_rank
from gameserver.reports import clinics, queries
from gameserver.reports.content.results import Outcome, Result
from gameserver.reports.models import Event, Notice, Report
from gameserver.reports.notices import deliveries
from gameserver.reports.quality import blinding
from gameserver.reports.review.standing import State, contradicts, standing_of
from gameserver.slides.actions import lock_slide
from gameserver.slides.models import ReportState, Slide


@transaction.atomic
def tell_news(slide_id: int, *, is_own_doing: bool = False) -> None:
    if whole := Slide.objects.filter(parts=slide_id).first():
        lock_slide(whole.pk)
        if Reading.objects.filter(slide=slide_id, has_news=True).exists():
            Reading.objects.filter(slide=whole).update(has_news=True)
            films_changed(whole)
        return
    lock_slide(slide_id)
    reading = queries.readings().filter(slide=slide_id, has_news=True).first()
    if reading is None:
        return
    result = queries.result_now(reading)
    if report := queries.latest_report(reading.slide):
        _check_report(reading, report, result.naming(report.species))
    elif reading.phase == Phase.FINISHED or _is_read_elsewhere(result):
        _announce_result(reading, result, is_mailed=not is_own_doing)
    Reading.objects.filter(slide=slide_id).update(has_news=False)


def _is_read_elsewhere(result: Result) -> bool:
    return any(not each.is_of_cells and each.outcome != Outcome.PENDING for each in result.parts)


@transaction.atomic
def films_changed(slide: Slide) -> None:
    """Follow a change in `queries.counts_of`: move the slide on the worklist, and tell the news."""
    lock_slide(slide.pk)
    Reading.objects.filter(slide__part_of=slide, has_news=True).update(has_news=False)
    if (reading := queries.readings().filter(slide=slide).first()) is None:
        return
    others = [each for each in queries.result_now(reading).parts if not each.is_of_cells]
    reading.slide.is_positive_elsewhere = any(each.is_positive for each in others)
    reading.slide.save(update_fields=["is_positive_elsewhere"])
    # News that was already owed is of the players' work, and is still mailed.
    is_own_doing, reading.has_news = not reading.has_news, True
    reading.rank = worklist_rank(reading)
    reading.save(update_fields=["rank", "has_news"])
    tell_news(slide.pk, is_own_doing=is_own_doing)


def recheck_report(slide: Slide) -> None:
    """Have the slide's place on the worklist follow a change that may outdate its report."""
    if slide.report_state != ReportState.UNSIGNED:
        Reading.objects.filter(slide=slide).update(has_news=True)


def announce(
    slide: Slide,
    event: Event,
    result: Result,
    report: Report | None = None,
    *,
    is_mailed: bool = True,
) -> None:
    """Record a notice and owe its deliveries. Call it inside the transaction that causes it."""
    notice = Notice.objects.create(
        slide=slide,
        event=event,
        outcome=result.outcome,
        film=result.film,
        report_version=report.version if report else None,
    )
    deliveries.owe(notice, _people_to_mail(notice, report) if is_mailed else [])


def _announce_result(reading: Reading, result: Result, *, is_mailed: bool) -> None:
    last = reading.slide.notices.order_by("pk").last()
    if last is None or (reading.finished_at and reading.finished_at > last.created_at):
        announce(reading.slide, Event.READY, result, is_mailed=is_mailed)
    elif last.outcome != result.outcome:
        announce(reading.slide, Event.CHANGED, result, is_mailed=is_mailed)


def _check_report(reading: Reading, report: Report, result: Result) -> None:
    slide = reading.slide
    is_contradicted = contradicts(result, report.findings.result)
    standing = standing_of(report, reading, result, is_contradicted=is_contradicted)
    if standing.state == State.OUTDATED and slide.report_state != ReportState.OUTDATED:
        audit.record(None, "report.outdated", slide, version=report.version)
        announce(slide, Event.OUTDATED, result, report)
    set_report_state(reading, standing.slide_state)
    if not is_contradicted:
        return
    told = slide.notices.filter(event=Event.CONTRADICTED, report_version=report.version)
    # A result that wavers between two outcomes is announced once for each.
    if not told.filter(outcome=result.outcome).exists():
        audit.record(None, "report.contradicted", slide, version=report.version)
        announce(slide, Event.CONTRADICTED, result, report)


def _people_to_mail(notice: Notice, report: Report | None) -> list[User]:
    # Signing, and confirming a parasite, are the clinic's own doing.
    is_own_doing = notice.event == Event.SIGNED or (
        notice.event == Event.CHANGED and notice.outcome != Outcome.SUSPECTED
    )
    if is_own_doing or not settings.SENDS_MAIL:
        return []
    clinic = notice.slide.clinic
    wanted = Q(pk__in=clinics.mailed_clinicians(clinic).values("pk"))
    if report:  # Its signer is told that it no longer stands, even if they get no other mail.
        wanted |= Q(pk=report.signed_by_id) & (Q(clinic=clinic) | Q(role=Role.ADMIN))
    people = User.objects.filter(wanted, is_active=True).exclude(email="")
    return list(people.exclude(pk__in=blinding.blind_to(notice.slide)))
