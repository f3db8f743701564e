"""The library's pools, and the doubtful labels that wait for an admin."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Case, F, QuerySet, When
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from gameserver.accounts import audit
from gameserver.accounts.models import User
from gameserver.cells.actions import append_labels
from gameserver.cells.library import assign_pools, pool_sizes
from gameserver.cells.models import Cell, LabelSource, Pool
from gameserver.questions.models import THIN
from gameserver.refusal import Refused

_POOL_NAMES = {
    Pool.TEACHING: gettext_lazy("Teaching cells"),
    Pool.HARD: gettext_lazy("Hard teaching cells"),
    Pool.CONTROL: gettext_lazy("Controls"),
    Pool.DOUBTFUL: gettext_lazy("Doubtful labels"),
    Pool.UNVETTED: gettext_lazy("Waiting to be vetted"),
    Pool.RETIRED: gettext_lazy("Retired"),
}


@dataclass(frozen=True)
class PoolSize:
    pool: Pool
    infected: int
    healthy: int
    drawn: int  # Apart from the real cells counted above.

    @property
    def name(self) -> str:
        return str(_POOL_NAMES[self.pool])


def pools() -> list[PoolSize]:
    real, drawn = pool_sizes(drawn=False), pool_sizes(drawn=True)
    return [
        PoolSize(pool, real[pool, True], real[pool, False], drawn[pool, True] + drawn[pool, False])
        for pool in _POOL_NAMES
    ]


def doubtful_cells() -> QuerySet[Cell]:
    """Those whose label the machine doubts least come first: they are the likeliest to be right."""
    support = Case(When(reference=True, then=F("machine_evidence")), default=-F("machine_evidence"))
    cells = Cell.objects.filter(pool=Pool.DOUBTFUL, question=THIN, reference__isnull=False)
    return cells.order_by(support.desc(nulls_last=True), "pk")


@transaction.atomic
def settle_doubts(actor: User, confirm: Collection[int], retire: Collection[int]) -> None:
    """Make controls of the cells whose labels an admin vouches for, and retire the others.

    Only doubtful cells are taken. Vetting retires a teaching cell that it comes to doubt, so no
    cell whose label players have seen can become a control this way.
    """
    pools = dict.fromkeys(confirm, Pool.CONTROL) | dict.fromkeys(retire, Pool.RETIRED)
    cells = list(doubtful_cells().filter(pk__in=pools).order_by("pk").select_for_update())
    if len(cells) != len(pools):
        message = _("Some of these cells are no longer doubtful, so nothing was changed.")
        raise Refused(message, "not_doubtful")
    if not cells:
        return
    confirmed = {cell.pk: cell.reference for cell in cells if pools[cell.pk] == Pool.CONTROL}
    append_labels(confirmed, LabelSource.ADMIN, actor)
    assign_pools(pools)
    for cell in cells:
        audit.record(actor, "cell.confirmed" if cell.pk in confirmed else "cell.retired", cell)
