"""How results are put into words, the same on pages, on paper and in exports."""

from gameserver.reports.content.wording.basis import disclaimer, method, method_of, screening
from gameserver.reports.content.wording.cautions import advice, caveats
from gameserver.reports.content.wording.numbers import (
    count,
    figures,
    probability,
    rounded,
    severe_limits,
    significant,
)
from gameserver.reports.content.wording.outcome import (
    blood_count,
    films_read,
    finding,
    guidance,
    headline,
    origin,
    parasitemia,
    red_cells,
    severity,
    statement,
    status,
    totals,
)
from gameserver.reports.content.wording.stages import asexual_count, stages_seen, staging

__all__ = [
    "advice",
    "asexual_count",
    "blood_count",
    "caveats",
    "count",
    "disclaimer",
    "figures",
    "films_read",
    "finding",
    "guidance",
    "headline",
    "method",
    "method_of",
    "origin",
    "parasitemia",
    "probability",
    "red_cells",
    "rounded",
    "screening",
    "severe_limits",
    "severity",
    "significant",
    "stages_seen",
    "staging",
    "statement",
    "status",
    "totals",
]
