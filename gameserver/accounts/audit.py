from typing import Any

from django.db.models import Model

from gameserver.accounts.models import AuditEntry, User


def record(actor: User | None, action: str, subject: Model, **details: Any) -> None:
    """Append to the audit trail. Call it inside the transaction that makes the change."""
    number = getattr(subject, "whole_id", subject.pk)  # A part of a slide goes by the slide's.
    AuditEntry.objects.create(
        actor=actor,
        action=action,
        subject=f"{subject._meta.model_name} {number}",
        details=details,
    )
