from typing import Any

from django.db.models import Model

from gameserver.accounts.models import AuditEntry, User


def record(actor: User | None, action: str, subject: Model, **details: Any) -> None:
    """Append to the audit trail. Call it inside the transaction that makes the change."""
    AuditEntry.objects.create(
        actor=actor,
        action=action,
        subject=f"{subject._meta.model_name} {subject.pk}",
        details=details,
    )
