"""What the slide's pages say of its upload."""

import math
from typing import Any

from django import template

from gameserver.accounts.models import SiteSettings
from gameserver.cells.models import Tile
from gameserver.diagnosis.models import Status
from gameserver.questions.models import THICK
from gameserver.reports import queries
from gameserver.reports.content.films import white_cells_needed
from gameserver.reports.content.findings import Findings
from gameserver.reports.specimens.mix_ups import mix_ups_of
from gameserver.slides.models import Slide
from gameserver.slides.queries import (
    all_images,
    fields_of,
    is_being_cut,
    stored_uploads,
    with_parts,
)

register = template.Library()
register.simple_tag(mix_ups_of)


@register.simple_tag
def has_photographs(slide: Slide) -> bool:
    """Whether either film has any, including those that are still to be cut."""
    waiting = stored_uploads().filter(slide__in=with_parts(slide))
    return all_images(slide).exists() or waiting.exists()


@register.inclusion_tag("clinic/parts/cell_count.html")
def cell_count(slide: Slide, is_always_shown: bool = True) -> dict[str, Any]:
    """How many cells the slide has, against how many a count needs."""
    cells = slide.cells.exclude(cell__diagnosis__status=Status.REJECTED).count()
    needed = SiteSettings.current().min_cells
    thick = None if cells else slide.parts.filter(question=THICK).first()
    if thick:
        counts = queries.field_counts([thick.pk])[thick.pk].values()
        cells = sum(each.white_cells for each in counts)
        needed = white_cells_needed(sum(each.confirmed for each in counts))
    fields = fields_of(thick or slide).count()
    return {
        "slide": slide,
        "is_thick": bool(thick),
        "cells": cells,
        "needed": needed,
        "more_fields": math.ceil(max(needed - cells, 0) * fields / cells) if cells else 0,
        "is_cutting": is_being_cut(thick or slide),
        "is_always_shown": is_always_shown,
    }


@register.simple_tag
def cells_with_pixels(findings: Findings) -> set[int]:
    """Those of a report's cells whose image has not been removed since."""
    tiles = Tile.objects.filter(
        cell__in=[cell.id for cell in (*findings.cells, *findings.candidates)]
    )
    return set(tiles.values_list("cell", flat=True))
