"""Clinics, as an admin sets them up and compares them."""

from typing import Any

from django.db import transaction
from django.db.models import Count, IntegerField, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from gameserver.accounts import audit
from gameserver.accounts.models import Clinic, Role, User
from gameserver.slides.models import ReportState


def clinics() -> QuerySet[Clinic]:
    """Each with the number of its clinicians, and of its slides in each state."""
    staff = User.objects.filter(clinic=OuterRef("pk"), role=Role.CLINICIAN, is_active=True)
    clinicians = Subquery(staff.values("clinic").annotate(count=Count("pk")).values("count"))
    kept = Q(slides__deleted_at=None)
    return Clinic.objects.order_by("is_sample", "name").annotate(
        clinician_count=Coalesce(clinicians, 0, output_field=IntegerField()),
        slide_count=Count("slides", kept),
        unsigned=Count("slides", kept & Q(slides__report_state=ReportState.UNSIGNED)),
        detected=Count("slides", Q(slides__reading__confirmed__gt=0)),
        contradicted=Count("slides", kept & Q(slides__report_state=ReportState.CONTRADICTED)),
    )


@transaction.atomic
def create_clinic(actor: User, **fields: Any) -> Clinic:
    clinic = Clinic.objects.create(**fields)
    audit.record(actor, "clinic.created", clinic)
    return clinic
