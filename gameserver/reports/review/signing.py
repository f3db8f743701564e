"""Freezing a slide's findings as a report."""

from collections.abc import Collection

from django.db import transaction
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.access import require_signer
from gameserver.accounts.models import User
from gameserver.accounts.personal import change_details
from gameserver.diagnosis import actions as diagnosis
from gameserver.refusal import Refused
from gameserver.reports import queries
from gameserver.reports.content.findings import FINDINGS, findings_of
from gameserver.reports.content.results import Outcome, Result
from gameserver.reports.models import Event, Gametocytes, Report
from gameserver.reports.notices import news
from gameserver.reports.review import facts, sharing
from gameserver.reports.review.standing import is_near, is_near_per_ul
from gameserver.reports.summaries.worklist import is_being_ranked
from gameserver.saving import versions
from gameserver.slides.actions import lock_live_slide
from gameserver.slides.models import ReportState, Slide
from gameserver.slides.queries import with_parts

_CONTENT = ("signed_by_id", "findings_values", "species", "gametocytes", "comment", "reason")


@transaction.atomic
def sign(
    actor: User,
    slide: Slide,
    *,
    outcome: str,
    version: str = "",
    confirmed: int | None = None,
    percent: float | None = None,
    per_ul: int | None = None,
    species: Collection[str] = (),
    gametocytes: str = Gametocytes.NOT_ASSESSED,
    comment: str = "",
    reason: str = "",
    name: str = "",
) -> Report:
    """Stop the reading and sign. The arguments from `outcome` to `per_ul` are what the signer saw.

    Signing the same thing twice, as a retry does, returns the first report. A signer whose account
    has no name may give one.
    """
    require_signer(actor)
    if name and not actor.get_full_name():
        first, _space, last = name.rpartition(" ")
        change_details(actor, first_name=first, last_name=last)
    lock_live_slide(slide.pk)
    diagnosis.stop_reading(slide)
    reading = queries.readings().get(slide=slide)
    result = queries.result_now(reading).naming(species)
    if result.outcome != Outcome.DETECTED and any(
        map(is_being_ranked, queries.readings_by_film(reading).values())
    ):
        message = _("The machine is still ranking the cells. Review its suspects before you sign.")
        raise Refused(message, "still_ranking")
    findings = findings_of(reading, result)
    previous = queries.latest_report(slide)
    report = Report(
        slide=reading.slide,
        version=previous.version + 1 if previous else 1,
        signed_by=actor,
        signer=actor.staff_name,
        outcome=outcome,
        findings_values=FINDINGS.dump(findings),
        species=findings.result.species,
        gametocytes=facts.gametocytes_of(result, gametocytes),
        comment=" ".join(comment.split()),
        reason=" ".join(reason.split()) if previous else "",
    )
    is_retry = all(getattr(report, each) == getattr(previous, each, None) for each in _CONTENT)
    if not is_retry:
        # The signing page shows the result under the species of the report before.
        shown = findings.result.naming(previous.species if previous else ())
        versions.check(version, facts.to_sign(reading.slide, shown, previous), {})
    _check_result(findings.result, outcome, confirmed, percent, per_ul)
    if (species or gametocytes == Gametocytes.SEEN) and outcome != Outcome.DETECTED:
        message = _("Confirm a parasite before you report a species or gametocytes.")
        raise Refused(message, "nothing_confirmed")
    if gametocytes == Gametocytes.NOT_SEEN and result.has_staged_gametocytes:
        message = _("A parasite is staged as a gametocyte. Correct it, or report them as seen.")
        raise Refused(message, "gametocytes_staged")
    if gametocytes == Gametocytes.NOT_SEEN and result.gametocytes_seen:
        message = _("The tally counts gametocytes. Correct it, or report them as seen.")
        raise Refused(message, "gametocytes_tallied")
    if previous and is_retry:
        return previous
    if previous and not report.reason:
        message = _("This slide already has a signed report. Give a reason for amending it.")
        raise Refused(message, "reason_required")

    report.save()
    diagnosis.set_report_state(reading, ReportState.SIGNED)
    audit.record(actor, "report.signed", slide, version=report.version)
    sharing.lend(slide__in=with_parts(slide))
    news.announce(reading.slide, Event.SIGNED, result, report)
    return report


def _check_result(
    result: Result, outcome: str, confirmed: int | None, percent: float | None, per_ul: int | None
) -> None:
    if result.outcome == Outcome.PENDING:
        raise Refused(
            _("Nothing has been read yet. Review or tally before you sign."), "nothing_read"
        )
    is_same = outcome == result.outcome and confirmed in (None, result.confirmed)
    is_same &= percent is None or is_near(result, percent)
    if not (is_same and (per_ul is None or is_near_per_ul(result, per_ul))):
        message = _("The result has changed since you saw it. Check it, then sign again.")
        raise Refused(message, "result_changed")
