"""A person's word on parasites' stages."""

from collections.abc import Mapping

from django.db import transaction
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.models import User
from gameserver.cells.library import assign_pools
from gameserver.cells.models import LabelSource, Pool
from gameserver.consensus import actions as consensus
from gameserver.questions.models import STAGE
from gameserver.refusal import Refused
from gameserver.saving import versions
from gameserver.saving.versions import Fact
from gameserver.slides.actions import lock_live_slide
from gameserver.slides.models import Slide
from gameserver.stages import queries, twins
from gameserver.stages.models import Stage


@transaction.atomic
def set_stages(
    actor: User, slide: Slide, stages: Mapping[int, Stage | None], seen: Mapping[int, str]
) -> bool:
    """By the ids of confirmed cells. None takes a stage back. Says whether anything changed.

    `seen` gives the versions that the reviewer saw, for the cells that they sent one with.
    """
    slide = lock_live_slide(slide.pk)
    places = list(queries.confirmed_on(slide).filter(pk__in=stages))
    now = {each.place.pk: each for each in queries.stagings_of(places)}
    changed = [cell for cell in stages if cell not in now or now[cell].stage != stages[cell]]
    checked = [cell for cell in changed if seen.get(cell)]
    facts = [now[cell].fact if cell in now else _unconfirmed(cell) for cell in checked]
    versions.check(".".join(seen[cell] for cell in checked), facts, {})
    if unknown := stages.keys() - now.keys():
        message = _("Cell %(cell)s is not a confirmed parasite on this slide's thin film.")
        raise Refused(message % {"cell": min(unknown)}, "not_confirmed")
    if not changed:
        return False

    twins.catch_up(slide.pk)
    parasites = list(slide.parasites.filter(pk__in=changed).select_related("twin"))
    # Players must not be graded against a stage that its clinic has not signed.
    if lent := [each.twin_id for each in parasites if each.twin.pool == Pool.CONTROL]:
        assign_pools(dict.fromkeys(lent, Pool.NONE))
    labels = {each.twin_id: _number(stages[each.pk]) for each in parasites}
    consensus.decide(STAGE, labels, LabelSource.REVIEW, actor)
    audit.record(actor, "slide.staged", slide, cells=len(labels))
    return True


def _number(stage: Stage | None) -> int | None:
    return stage.number if stage else None


def _unconfirmed(cell: int) -> Fact:
    """False is no stage's value, so this conflicts with whatever was seen."""
    label = _("Cell %(cell)s") % {"cell": cell}
    return Fact(str(cell), label, False, _("no longer a confirmed parasite"))
