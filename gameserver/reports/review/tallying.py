"""A count made at the eyepiece."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.models import SiteSettings, User
from gameserver.reports import queries
from gameserver.reports.content.films import finding_of
from gameserver.reports.models import Counted, Tally
from gameserver.reports.notices import news
from gameserver.reports.review import facts
from gameserver.saving import versions
from gameserver.slides.actions import lock_live_slide
from gameserver.slides.models import Film, Slide

NUMBERS = ("parasites", "white_cells", "red_cells", "fields", "gametocytes")

# Blood has about this many red cells for each white cell.
_MOST_PARASITES_PER_WHITE_CELL = 625


@transaction.atomic
def add_tally(actor: User, slide: Slide, version: str = "", **counted: Any) -> Tally:
    """It replaces the film's latest tally, which is kept. A retry adds nothing."""
    slide, site = lock_live_slide(slide.pk), SiteSettings.current()
    name = actor.staff_name
    tally = Tally(slide=slide, author=actor, author_name=name, min_cells=site.min_cells, **counted)
    if problems := problems_of(tally):
        raise ValidationError(problems)
    latest = queries.latest_tallies([slide.pk]).filter(film=tally.film).first()
    if latest and all(getattr(latest, n) == getattr(tally, n) for n in ("author_id", *NUMBERS)):
        return latest
    standing = finding_of(latest.count, slide, site) if latest else None
    versions.check(version, [facts.tally_fact(tally.film, standing)], {})
    tally.save()
    audit.record(actor, "slide.tallied", slide, film=tally.film)
    news.films_changed(slide)
    return tally


def problems_of(tally: Counted) -> dict[str, str]:
    """What no film could give, by the field to correct."""
    found = tally.parasites + (tally.gametocytes or 0)
    if tally.film == Film.THIN:
        checks = [
            ("white_cells", tally.white_cells, _("A thin film is counted against red cells.")),
            ("red_cells", not tally.red_cells, _("Give the number of red cells counted.")),
            (
                "parasites",
                tally.red_cells and tally.parasites > tally.red_cells,
                _("There cannot be more infected cells than red cells. Count each cell once."),
            ),
            (
                "gametocytes",
                tally.red_cells and (tally.gametocytes or 0) > tally.red_cells,
                _("There cannot be more gametocytes than red cells."),
            ),
        ]
    else:
        checks = [
            ("red_cells", tally.red_cells, _("A thick film is counted against white cells.")),
            (
                "white_cells",
                tally.parasites > (tally.white_cells or 0) * _MOST_PARASITES_PER_WHITE_CELL,
                _("That would be more parasites than blood has red cells. Check the white cells.")
                if tally.white_cells
                else _("Give the number of white cells that the parasites were counted against."),
            ),
            ("fields", not (found or tally.fields), _("Give the number of fields that were read.")),
        ]
    return {name: message for name, is_wrong, message in checks if is_wrong}
