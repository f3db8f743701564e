"""Sending a signed slide to a second reader, and to a third if the two differ."""

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.models import User
from gameserver.cells.models import ReferenceLabel
from gameserver.diagnosis.models import Reading
from gameserver.refusal import Refused
from gameserver.reports import clinics, queries
from gameserver.reports.models import Recheck, Report, Ruling
from gameserver.reports.quality import answers
from gameserver.slides.actions import lock_live_slide
from gameserver.slides.models import Slide
from gameserver.slides.queries import with_parts

_IN_DOUBT = (Ruling.DISPUTED, Ruling.OVERRULED, Ruling.UNSETTLED)


def seconds() -> QuerySet[Recheck]:
    return Recheck.objects.filter(panel=None, second=None)


def doubted(readings: QuerySet[Reading]) -> QuerySet[Recheck]:
    """The second readings of these slides that call for an amendment which has not been made."""
    later = Report.objects.filter(slide=OuterRef("slide"), pk__gt=OuterRef("report"))
    found = seconds().filter(~Exists(later), ruling__in=_IN_DOUBT)
    is_wanted = Exists(readings.filter(slide=OuterRef("slide")))
    return found.filter(is_wanted).select_related("slide").order_by("pk")


def free_readers(slide: Slide) -> QuerySet[User]:
    """The clinic's staff who have not read, signed or sent it, the least busy first."""
    return (
        clinics.clinicians_of(slide.clinic)
        .exclude(pk__in=slide.reports.values("signed_by"))
        .exclude(pk__in=slide.tallies.values("author"))
        .exclude(pk__in=slide.rechecks.values("reader"))
        .exclude(pk__in=slide.rechecks.exclude(sent_by=None).values("sent_by"))
        .exclude(pk__in=_reviews(slide).values("author"))
        .alias(waiting=Count("rechecks", filter=Q(rechecks__committed_at=None)))
        .order_by("waiting", "?")
    )


def _reviews(slide: Slide) -> QuerySet[ReferenceLabel]:
    return ReferenceLabel.objects.filter(cell__place__slide__in=with_parts(slide)).exclude(
        author=None
    )


def _first_reader(report: Report) -> int:
    """Who made the count that the report leads with. Failing that, its signer."""
    lead = report.findings.result.lead
    if lead.is_tally:
        tallies = report.slide.tallies.filter(film=lead.film, created_at__lte=report.signed_at)
        reader = tallies.order_by("-pk").values_list("author", flat=True).first()
    else:
        by_author = _reviews(report.slide).values("author").alias(cells=Count("pk"))
        reader = by_author.order_by("-cells").values_list("author", flat=True).first()
    return reader or report.signed_by_id


def awaiting_reader(report: Report) -> tuple[bool, Recheck | None]:
    """Whether the report can be sent to someone, and its second reading if it has one."""
    second = seconds().filter(report=report).first()
    if second is None:
        return True, None
    return second.ruling == Ruling.DISPUTED and not hasattr(second, "third"), second


@transaction.atomic
def send(
    actor: User | None, slide: Slide, reader: User | None = None, *, is_sampled: bool = False
) -> Recheck:
    """Ask for a second reading, or a third if one is due. The default reader is the least busy."""
    slide = lock_live_slide(slide.pk)
    if (report := queries.latest_report(slide)) is None:
        raise Refused(_("Only a signed slide can be read again."), "not_signed")
    is_awaiting, second = awaiting_reader(report)
    if not is_awaiting:
        raise Refused(_("This report has already been sent to a reader."), "already_sent")
    # Whoever picks a slide by hand has seen its result, and so cannot read it blind.
    sender = None if is_sampled else actor
    free = free_readers(slide).exclude(pk=sender.pk if sender else 0)
    if (chosen := (free.filter(pk=reader.pk) if reader else free).first()) is None:
        raise Refused(_("It needs a reader who has not yet read or signed it."), "no_reader")
    audit.record(actor, "slide.sent_to_reader", slide, reader=chosen.pk)
    return Recheck.objects.create(
        slide=slide,
        report=report,
        reader=chosen,
        sent_by=sender,
        second=second,
        first_reader_id=_first_reader(report),
        is_sampled=is_sampled,
    )


@transaction.atomic
def cancel(actor: User, recheck: Recheck) -> None:
    """Cancel a blind reading, unless it is already committed."""
    slide = lock_live_slide(recheck.slide_id)
    if Recheck.objects.filter(pk=recheck.pk, committed_at=None).delete()[0]:
        audit.record(actor, "slide.reading_cancelled", slide, reader=recheck.reader_id)


def rule_on(second: Recheck) -> None:
    """After a second or a third reading is committed. It never changes the report."""
    third = Recheck.objects.filter(second=second).exclude(committed_at=None).first()
    second.ruling = _ruling(second, third)
    second.save(update_fields=["ruling"])
    is_latest = second.report == queries.latest_report(second.slide)
    if second.ruling == Ruling.DISPUTED and is_latest and free_readers(second.slide).exists():
        send(None, second.slide)


def _ruling(second: Recheck, third: Recheck | None) -> Ruling:
    """The third reader decides only the points on which the first two differ."""
    first = answers.of_report(second.report)
    points = answers.compare(first, answers.of_recheck(second))
    if False not in points:
        return Ruling.AGREED
    if third is None:
        return Ruling.DISPUTED
    again = answers.compare(first, answers.of_recheck(third))
    decided = [now for before, now in zip(points, again, strict=True) if before is False]
    if False in decided:
        return Ruling.OVERRULED
    return Ruling.UPHELD if all(decided) else Ruling.UNSETTLED
