"""A person's review of cells, and their corrections to a slide's details."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from gameserver.accounts.models import User
from gameserver.cells.models import ReferenceLabel
from gameserver.diagnosis import actions as diagnosis
from gameserver.refusal import Refused
from gameserver.reports import facts, news, sharing
from gameserver.saving import versions
from gameserver.saving.versions import Fact
from gameserver.slides.actions import lock_live_slide
from gameserver.slides.models import Image, Slide
from gameserver.slides.queries import cell_at
from vision.errors import Unusable


@transaction.atomic
def review_cells(
    actor: User,
    slide: Slide,
    labels: Mapping[int, bool | None],
    seen: Mapping[int, str] | None = None,
) -> None:
    """Record which cells are infected; None takes a review back. A repeat adds nothing.

    `seen` gives the versions that the reviewer saw. Each cell has its own, so two people who
    review different cells do not conflict.
    """
    slide = lock_live_slide(slide.pk)
    before = dict(slide.diagnoses.filter(cell__in=labels).values_list("cell", "cell__reference"))
    if unknown := labels.keys() - before.keys():
        message = _("Cell %(cell)s is not on this slide.") % {"cell": min(unknown)}
        raise Refused(message, "unknown_cell")
    if changed := {cell: label for cell, label in labels.items() if label != before[cell]}:
        _check_seen({cell: seen[cell] for cell in changed if seen and cell in seen}, before)
        sharing.take_back(cell__in=changed)
        diagnosis.review_cells(actor, slide, changed)
        news.recheck_report(slide)


def review_fact(cell: int, review: bool | None, reviewer: User | None = None) -> Fact:
    words = {
        True: _("confirmed by %(name)s"),
        False: _("rejected by %(name)s"),
        None: _("review taken back by %(name)s"),
    }[review] % {"name": (reviewer and (reviewer.get_full_name() or reviewer.nickname)) or "—"}
    return Fact(str(cell), _("Cell %(cell)s") % {"cell": cell}, review, words)


def _check_seen(seen: Mapping[int, str], reviews: Mapping[int, bool | None]) -> None:
    labels = ReferenceLabel.objects.filter(cell__in=seen).select_related("author").order_by("pk")
    reviewers = {label.cell_id: label.author for label in labels}
    now = [review_fact(cell, reviews[cell], reviewers.get(cell)) for cell in seen]
    versions.check(".".join(seen.values()), now, {})


def mark_parasite(actor: User, field: Image, x: float, y: float) -> int:
    """Confirm the cell at a point, cutting it out first if the cutter missed it. Returns its id."""
    if not (0 <= x <= field.width and 0 <= y <= field.height):
        raise Refused(_("The marked point is outside the field."), "outside_field")
    # A cell counts once however many parasites it holds, and however often it is marked.
    if cell := cell_at(field, x, y):
        review_cells(actor, field.slide, {cell: True})
        return cell
    try:
        return diagnosis.mark_parasite(actor, field, x, y)
    except Unusable as error:
        raise Refused(error, "unusable_mark") from error


@transaction.atomic
def edit_slide(actor: User, slide: Slide, version: str = "", **details: Any) -> None:
    slide = lock_live_slide(slide.pk)
    versions.check(version, facts.of_details(slide), details)
    if changed := {name: value for name, value in details.items() if getattr(slide, name) != value}:
        diagnosis.edit_slide(actor, slide, **changed)
        news.recheck_report(slide)
