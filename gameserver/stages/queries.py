from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import median

from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _

from gameserver.cells.models import Cell, Pool, ReferenceLabel
from gameserver.consensus.models import Consensus, Status
from gameserver.questions.models import STAGE, THIN
from gameserver.saving.versions import Fact
from gameserver.slides.models import Kind, Slide, SlideCell
from gameserver.stages.models import Parasite, Stage

_FEWEST_NEIGHBOURS = 10  # Cells in a field, for their median to be a measure.


@dataclass(frozen=True)
class CrowdGuess:
    stage: Stage
    votes: int
    is_sure: bool


@dataclass(frozen=True)
class Staging:
    """What is known of one confirmed cell's stage. Only `stage` is a person's word."""

    place: SlideCell
    stage: Stage | None
    staged_by: str
    proposal: Stage | None
    crowd: CrowdGuess | None
    relative_width: float | None  # As a multiple of the median cell's width in its field.

    @property
    def is_in_field(self) -> bool:
        return self.place.image.kind == Kind.FIELD

    @property
    def fact(self) -> Fact:
        return stage_fact(self.place.pk, self.stage, self.staged_by)


def stage_fact(cell: int, stage: Stage | None, author: str = "") -> Fact:
    words = _("%(stage)s, by %(name)s") if stage else _("stage taken back by %(name)s")
    values = {"stage": stage.label if stage else "", "name": author or "—"}
    label = _("Cell %(cell)s") % {"cell": cell}
    return Fact(str(cell), label, stage.value if stage else None, words % values)


def confirmed_cells() -> QuerySet[SlideCell]:
    """Those that can have a stage. A thick film shows too little of a parasite."""
    return SlideCell.objects.filter(cell__question=THIN, cell__reference=True)


def confirmed_on(slide: Slide) -> QuerySet[SlideCell]:
    return confirmed_cells().filter(slide=slide).select_related("image").order_by("pk")


def stagings_of(places: Sequence[SlideCell]) -> list[Staging]:
    """For some rows of `confirmed_on`, whether or not they have their twins yet."""
    parasites = Parasite.objects.select_related("twin").in_bulk([place.pk for place in places])
    twins = [each.twin_id for each in parasites.values()]
    authors, crowds, usual = _authors(twins), _crowd_guesses(twins), _usual_radii(places)

    def staging(place: SlideCell) -> Staging:
        radius = usual.get(place.image_id)
        # A cell that the cutter missed may have been cut as a plain disc, which measures nothing.
        width = round(place.radius / radius, 2) if radius and not place.is_marked else None
        if (found := parasites.get(place.pk)) is None:
            return Staging(place, None, "", None, None, width)
        stage, proposal = Stage.of(found.twin.reference), Stage.of(found.proposal)
        author, crowd = authors.get(found.twin_id, ""), crowds.get(found.twin_id)
        return Staging(place, stage, author, proposal, crowd, width)

    return [staging(place) for place in places]


def _authors(twins: Collection[int]) -> dict[int, str]:
    labels = ReferenceLabel.objects.filter(cell__in=twins).select_related("author").order_by("pk")
    return {label.cell_id: label.author.staff_name for label in labels if label.author}


def _crowd_guesses(twins: Collection[int]) -> dict[int, CrowdGuess]:
    """The players' likeliest stage for each twin, whatever stage a reviewer has set."""
    return {
        each.pk: CrowdGuess(stage, sum(each.counts), is_sure=each.status == Status.SURE)
        for each in Consensus.objects.filter(pk__in=twins)
        if (stage := Stage.of(each.guess))
    }


def _usual_radii(places: Sequence[SlideCell]) -> dict[int, float]:
    radii = defaultdict(list)
    cells = SlideCell.objects.filter(image__in={place.image_id for place in places})
    for image, radius in cells.values_list("image", "radius"):
        radii[image].append(radius)
    return {image: median(own) for image, own in radii.items() if len(own) >= _FEWEST_NEIGHBOURS}


def stage_counts(slide_ids: Collection[int]) -> defaultdict[int, Counter[Stage]]:
    """By slide, the stages that people have set. Proposals and votes are never among them."""
    staged = Parasite.objects.filter(slide__in=slide_ids, twin__reference__isnull=False)
    counts: defaultdict[int, Counter[Stage]] = defaultdict(Counter)
    for slide, number, count in staged.values_list("slide", "twin__reference").annotate(
        Count("pk")
    ):
        counts[slide][list(Stage)[number or 0]] = count
    return counts


def has_drawn_controls() -> bool:
    """Whether players at this question are weighed on drawn parasites."""
    return Cell.objects.filter(pool=Pool.CONTROL, question=STAGE, is_drawn=True).exists()
