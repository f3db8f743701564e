"""What the pages show of a slide, as the facts that its version is made of."""

from django.utils.translation import gettext as _

from gameserver.reports.content.results import Outcome, Result, Source
from gameserver.reports.models import Gametocytes, Report
from gameserver.reports.review.standing import contradicts, count_fact, is_same_count, stated
from gameserver.saving.versions import Fact, fields_of
from gameserver.slides.models import Slide

DETAILS = (
    *("accession", "patient_reference", "collected_at"),
    *("age", "sex", "is_pregnant", "place", "rapid_test"),
    *("red_cell_count", "white_cell_count", "stain", "notes", "is_urgent"),
)


def of_slide(slide: Slide, result: Result, latest: Report | None) -> list[Fact]:
    facts = [*of_details(slide), *to_sign(slide, result, latest)]
    return list({fact.name: fact for fact in facts}.values())


def of_details(slide: Slide) -> list[Fact]:
    return fields_of(slide, DETAILS)


def to_sign(slide: Slide, result: Result, latest: Report | None) -> list[Fact]:
    """The facts that must not change between showing the signing page and signing.

    The parasitemia is not one, since it moves with every frame. `signing` allows it a small drift.
    """
    return [
        *stated(slide, result),
        *fields_of(slide, ["is_urgent", "rapid_test"]),
        Fact("cells_reviewed", _("Cells reviewed"), result.photographed.cells_reviewed),
        Fact("severe_percent", _("Severe from (%)"), result.severe_percent),
        _report(latest),
        *_carried_over(latest, result),
    ]


def tally_fact(film: str, finding: Result | None) -> Fact:
    return count_fact(film, Source.TALLY, finding)


def gametocytes_of(result: Result, chosen: str) -> Gametocytes:
    """What the signer chose or, if that is nothing, what a tally or the stages show."""
    seen = result.gametocytes_seen
    if chosen != Gametocytes.NOT_ASSESSED or seen is None or result.outcome != Outcome.DETECTED:
        return Gametocytes(chosen)
    return Gametocytes.SEEN if seen else Gametocytes.NOT_SEEN


def to_delete(slide: Slide, latest: Report | None) -> list[Fact]:
    return [*fields_of(slide, ["accession", "patient_reference"]), _report(latest)]


def keeps_comment(latest: Report, result: Result) -> bool:
    """Whether the report's comment was written about much the same result."""
    signed = latest.findings.result
    is_same = result.outcome == signed.outcome and is_same_count(result, signed)
    return is_same and not contradicts(result, signed)


def _report(latest: Report | None) -> Fact:
    if latest is None:
        return Fact("report_version", _("Report"), None, _("Not signed"))
    signed = _("Version %(version)s, signed by %(signer)s") % vars(latest)
    words = f"{signed}: {latest.reason}" if latest.reason else signed
    return Fact("report_version", _("Report"), latest.version, words)


def _carried_over(latest: Report | None, result: Result) -> list[Fact]:
    """What an amendment starts from: the signer's words, as far as they still fit the result."""
    found = latest if latest and result.outcome == Outcome.DETECTED else Report()
    comment = latest.comment if latest and keeps_comment(latest, result) else ""
    carried = Gametocytes.SEEN if result.gametocytes_seen else found.gametocytes
    if latest and latest.findings.result.gametocytes_seen and not result.gametocytes_seen:
        carried = Gametocytes.NOT_ASSESSED  # The tally or stage that showed them has changed.
    gametocytes = gametocytes_of(result, carried)
    return [
        Fact("species", _("Species"), found.species, ", ".join(found.species_names)),
        Fact("gametocytes", _("Gametocytes"), gametocytes.value, str(gametocytes.label)),
        Fact("comment", _("Comment"), comment),
    ]
