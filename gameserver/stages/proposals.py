"""Having the machine propose a stage for each parasite that no person has staged."""

from django.db.models import Q, QuerySet

from gameserver.accounts.models import Clinic, Hybrid, SiteSettings
from gameserver.machine import evidence, staging
from gameserver.slides.models import ReportState
from gameserver.sql.bulk import update_rows
from gameserver.stages.models import Parasite


def _open() -> QuerySet[Parasite]:
    """A signed slide keeps the proposals that it has."""
    if SiteSettings.current().hybrid == Hybrid.OFF:
        return Parasite.objects.none()
    is_wanted = Q(proposal=None) | ~Q(slide__report_state=ReportState.SIGNED)
    return Parasite.objects.filter(is_wanted, twin__reference=None)


def _stale(clinic: Clinic, edition: str) -> QuerySet[Parasite]:
    return _open().filter(slide__clinic=clinic).exclude(proposed_from=edition)


def clinics_owed() -> list[int]:
    clinics = Clinic.objects.filter(pk__in=_open().values("slide__clinic"))
    return [each.pk for each in clinics if _stale(each, staging.edition(each)).exists()]


def propose(clinic_id: int) -> None:
    clinic = Clinic.objects.get(pk=clinic_id)
    edition = staging.edition(clinic)  # Read first: examples that come meanwhile make it stale.
    twins = dict(_stale(clinic, edition).values_list("pk", "twin"))
    if not twins:
        return
    stager = staging.stager_for(clinic)
    stages = stager(evidence.features_of(list(twins.values()))) if stager else [None] * len(twins)
    rows = ((cell, stage, edition) for cell, stage in zip(twins, stages, strict=True))
    update_rows(Parasite, ["proposal", "proposed_from"], rows)
