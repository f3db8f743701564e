"""A person's review of cells, and their corrections to a slide's details."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from gameserver.accounts.models import User
from gameserver.cells.models import Cell, ReferenceLabel
from gameserver.diagnosis import actions as diagnosis
from gameserver.diagnosis.new_cells import admit_cells
from gameserver.refusal import Refused
from gameserver.reports.notices import news
from gameserver.reports.review import facts, sharing
from gameserver.saving import versions
from gameserver.saving.versions import Fact
from gameserver.slides import marking
from gameserver.slides.actions import lock_live_slide
from gameserver.slides.models import Image, Slide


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
    # Taking a mark back removes its cell, so a repeat of that finds the cell gone.
    gone = [cell for cell, label in labels.items() if label is None and cell not in before]
    undone = set(Cell.objects.filter(pk__in=gone, batch=slide.pk).values_list("pk", flat=True))
    labels = {cell: label for cell, label in labels.items() if cell not in undone}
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
    found = marking.find_cell(field, marking.Tap(x, y))
    with transaction.atomic():
        # A cell counts once however many parasites it holds, and however often it is marked.
        cell = found if isinstance(found, int) else marking.add_marked_cell(field, found)
        lock_live_slide(field.slide_id)
        review_cells(actor, admit_cells(field.slide_id), {cell: True})
    return cell


@transaction.atomic
def edit_slide(actor: User, slide: Slide, version: str = "", **details: Any) -> None:
    slide = lock_live_slide(slide.pk)
    versions.check(version, facts.of_details(slide), details)
    if changed := {name: value for name, value in details.items() if getattr(slide, name) != value}:
        diagnosis.edit_slide(actor, slide, **changed)
        news.recheck_report(slide)
