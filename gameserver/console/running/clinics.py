"""Clinics, as an admin sets them up and compares them."""

from typing import Any

from django.db import transaction
from django.db.models import Count, IntegerField, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from gameserver.accounts import audit
from gameserver.accounts.models import Clinic, Role, User
from gameserver.reports.clinics import lock_clinic, refusing_a_taken_name
from gameserver.reports.models import Webhook
from gameserver.reports.notices import webhooks
from gameserver.reports.queries import detected_slides
from gameserver.saving import versions
from gameserver.saving.versions import Fact, fields_of
from gameserver.slides.models import ReportState


def clinics() -> QuerySet[Clinic]:
    """Each with the number of its clinicians, and of its slides in each state."""
    staff = User.objects.filter(clinic=OuterRef("pk"), role=Role.CLINICIAN, is_active=True)
    clinicians = Subquery(staff.values("clinic").annotate(count=Count("pk")).values("count"))
    kept = Q(slides__deleted_at=None, slides__part_of=None)
    return Clinic.objects.order_by("is_sample", "name").annotate(
        clinician_count=Coalesce(clinicians, 0, output_field=IntegerField()),
        slide_count=Count("slides", kept),
        unsigned=Count("slides", kept & Q(slides__report_state=ReportState.UNSIGNED)),
        detected=Count("slides", kept & Q(slides__in=detected_slides())),
        contradicted=Count("slides", kept & Q(slides__report_state=ReportState.CONTRADICTED)),
    )


@transaction.atomic
def create_clinic(actor: User, **fields: Any) -> Clinic:
    with refusing_a_taken_name():
        clinic = Clinic.objects.create(**fields)
    audit.record(actor, "clinic.created", clinic)
    return clinic


def webhook_facts(webhook: Webhook | None) -> list[Fact]:
    return fields_of(webhook or Webhook(), ["url"])


@transaction.atomic
def set_webhook(actor: User, clinic: Clinic, url: str, version: str = "") -> None:
    webhook = Webhook.objects.filter(clinic=lock_clinic(clinic)).first()
    versions.check(version, webhook_facts(webhook), {"url": url})
    webhooks.set_webhook(actor, clinic, url)
