"""Deciding what a clinic must be told when a slide finishes or its result changes."""

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from gameserver.accounts import audit
from gameserver.accounts.models import Role, SiteSettings, User
from gameserver.diagnosis.actions import set_report_state
from gameserver.diagnosis.models import Phase, Reading
from gameserver.reports import clinics, queries
from gameserver.reports.content.results import Outcome, Result, result_of
from gameserver.reports.models import Event, Notice, Report
from gameserver.reports.notices import deliveries
from gameserver.reports.review.standing import State, contradicts, standing_of
from gameserver.slides.actions import lock_slide
from gameserver.slides.models import ReportState, Slide


@transaction.atomic
def tell_news(slide_id: int) -> None:
    lock_slide(slide_id)
    reading = queries.readings().filter(slide=slide_id, has_news=True).first()
    if reading is None:
        return
    result = result_of(reading, SiteSettings.current())
    if report := queries.latest_report(reading.slide):
        _check_report(reading, report, result.naming(report.species))
    elif reading.phase == Phase.FINISHED:
        _announce_result(reading, result)
    Reading.objects.filter(slide=slide_id).update(has_news=False)


def recheck_report(slide: Slide) -> None:
    """Have the slide's place on the worklist follow a change that may outdate its report."""
    if slide.report_state != ReportState.UNSIGNED:
        Reading.objects.filter(slide=slide).update(has_news=True)


def announce(slide: Slide, event: Event, outcome: str, report: Report | None = None) -> None:
    """Record a notice and owe its deliveries. Call it inside the transaction that causes it."""
    notice = Notice.objects.create(
        slide=slide, event=event, outcome=outcome, report_version=report.version if report else None
    )
    deliveries.owe(notice, _people_to_mail(notice, report))


def _announce_result(reading: Reading, result: Result) -> None:
    last = reading.slide.notices.order_by("pk").last()
    if last is None or (reading.finished_at and reading.finished_at > last.created_at):
        announce(reading.slide, Event.READY, result.outcome)
    elif last.outcome != result.outcome:
        announce(reading.slide, Event.CHANGED, result.outcome)


def _check_report(reading: Reading, report: Report, result: Result) -> None:
    slide = reading.slide
    is_contradicted = contradicts(result, report.findings.result)
    standing = standing_of(report, reading, result, is_contradicted=is_contradicted)
    if standing.state == State.OUTDATED and slide.report_state != ReportState.OUTDATED:
        audit.record(None, "report.outdated", slide, version=report.version)
        announce(slide, Event.OUTDATED, result.outcome, report)
    set_report_state(reading, standing.slide_state)
    if not is_contradicted:
        return
    told = slide.notices.filter(event=Event.CONTRADICTED, report_version=report.version)
    # A result that wavers between two outcomes is announced once for each.
    if not told.filter(outcome=result.outcome).exists():
        audit.record(None, "report.contradicted", slide, version=report.version)
        announce(slide, Event.CONTRADICTED, result.outcome, report)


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
    return list(User.objects.filter(wanted, is_active=True).exclude(email=""))
