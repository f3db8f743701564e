"""A person's review of cells, and their corrections to a slide's details."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.models import User
from gameserver.cells.models import Cell, ReferenceLabel, Spot
from gameserver.diagnosis import actions as diagnosis
from gameserver.diagnosis.new_cells import admit_cells
from gameserver.refusal import Refused
from gameserver.reports.notices import news
from gameserver.reports.review import facts, sharing
from gameserver.saving import versions
from gameserver.saving.versions import Fact
from gameserver.slides import marking
from gameserver.slides.actions import lock_live_slide
from gameserver.slides.models import Image, Slide, SlideCell
from gameserver.stages import twins
from gameserver.stages.actions import set_stages
from gameserver.stages.models import Stage
from vision.extraction import FoundCell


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
    slide, labels = lock_live_slide(slide.pk), dict(labels)
    for part in slide.parts.all():
        own = Cell.objects.filter(pk__in=labels, batch=part.pk).values_list("pk", flat=True)
        if _review(actor, part, {cell: labels.pop(cell) for cell in own}, seen):
            news.films_changed(slide)
    if _review(actor, slide, labels, seen):
        twins.follow(slide)
        news.recheck_report(slide)


def _review(
    actor: User, slide: Slide, labels: Mapping[int, bool | None], seen: Mapping[int, str] | None
) -> bool:
    """For the cells of one question. Says whether anything changed."""
    rows = slide.diagnoses.filter(cell__in=labels).values_list("cell", "cell__reference")
    before = {cell: None if review is None else bool(review) for cell, review in rows}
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
    return bool(changed)


def review_fact(cell: int, review: bool | None, reviewer: User | None = None) -> Fact:
    words = {
        True: _("confirmed by %(name)s"),
        False: _("rejected by %(name)s"),
        None: _("review taken back by %(name)s"),
    }[review] % {"name": reviewer.staff_name if reviewer else "—"}
    return Fact(str(cell), _("Cell %(cell)s") % {"cell": cell}, review, words)


def _check_seen(seen: Mapping[int, str], reviews: Mapping[int, bool | None]) -> None:
    labels = ReferenceLabel.objects.filter(cell__in=seen).select_related("author").order_by("pk")
    reviewers = {label.cell_id: label.author for label in labels}
    now = [review_fact(cell, reviews[cell], reviewers.get(cell)) for cell in seen]
    versions.check(".".join(seen.values()), now, {})


@transaction.atomic
def stage_parasites(
    actor: User, slide: Slide, stages: Mapping[int, Stage | None], seen: Mapping[int, str]
) -> None:
    """Record confirmed cells' stages, as `review_cells` records reviews."""
    slide = lock_live_slide(slide.pk)
    if set_stages(actor, slide, stages, seen):
        news.recheck_report(slide)


def mark_parasite(actor: User, field: Image, x: float, y: float) -> int:
    """Confirm the cell at a point, cutting it out first if the cutter missed it. Returns its id."""
    found = marking.find_cell(field, marking.Tap(x, y))
    with transaction.atomic():
        slide, cell = _take_up(field, found)
        review_cells(actor, slide, {cell: True})
    return cell


def mark_white_cell(actor: User, field: Image, x: float, y: float) -> int:
    """Count the white cell at a point of a thick field, once however often it is marked."""
    _require_thick(field)
    tap = marking.Tap(x, y)
    found = marking.tapped_white_cell(field, tap) or marking.find_cell(field, tap)
    with transaction.atomic():
        slide, cell = _take_up(field, found)
        _set_white(actor, slide, cell, is_white=True)
        review_cells(actor, slide, {cell: False})
    return cell


@transaction.atomic
def unmark(actor: User, field: Image, x: float, y: float) -> None:
    """Say that the spot at a point of a thick field is neither a parasite nor a white cell."""
    _require_thick(field)
    slide, tap = lock_live_slide(field.slide.whole_id), marking.Tap(x, y)
    if cell := marking.tapped_cell(field, tap) or marking.tapped_white_cell(field, tap):
        _set_white(actor, slide, cell, is_white=False)
        is_marked = SlideCell.objects.get(pk=cell).is_marked
        review_cells(actor, slide, {cell: None if is_marked else False})


@transaction.atomic
def check_field(actor: User, field: Image) -> None:
    """Say that a thick field's parasites and white cells are all marked, and reject the rest."""
    _require_thick(field)
    slide = lock_live_slide(field.slide.whole_id)
    admit_cells(field.slide_id)
    if Image.objects.filter(pk=field.pk, is_checked=False).update(is_checked=True):
        audit.record(actor, "slide.field_checked", slide, image=field.pk)
    others = field.cells.filter(cell__reference=None).values_list("cell", flat=True)
    _review(actor, field.slide, dict.fromkeys(others, False), None)
    news.films_changed(slide)


def _require_thick(field: Image) -> None:
    if field.view_id is None:
        raise Refused(_("This is a thin film's field: only its parasites are marked."), "thin_film")


def _take_up(field: Image, found: int | FoundCell) -> tuple[Slide, int]:
    """Lock the field's slide, and give that with the id of the cell, which it now counts."""
    slide = lock_live_slide(field.slide.whole_id)
    # A cell counts once however many parasites it holds, and however often it is marked.
    cell = found if isinstance(found, int) else marking.add_marked_cell(field, found)
    admit_cells(field.slide_id)
    return slide, cell


def _set_white(actor: User, slide: Slide, cell: int, *, is_white: bool) -> None:
    if Spot.objects.filter(pk=cell, is_white=not is_white).update(is_white=is_white):
        audit.record(actor, "slide.white_cell_corrected", slide, cell=cell, is_white=is_white)
        news.films_changed(slide)


@transaction.atomic
def edit_slide(actor: User, slide: Slide, version: str = "", **details: Any) -> None:
    slide = lock_live_slide(slide.pk)
    versions.check(version, facts.of_details(slide), details)
    if changed := {name: value for name, value in details.items() if getattr(slide, name) != value}:
        diagnosis.edit_slide(actor, slide, **changed)
        news.recheck_report(slide)
