"""Reading the audit trail."""

from django.db.models import Q, QuerySet

from gameserver.accounts.models import AuditEntry


def find_entries(text: str = "") -> QuerySet[AuditEntry]:
    """Newest first. `text` is a nickname, part of an action, or a subject such as "slide 12"."""
    entries = AuditEntry.objects.select_related("actor").order_by("-pk")
    if not text:
        return entries
    return entries.filter(
        Q(actor__username__iexact=text) | Q(action__icontains=text) | Q(subject__iexact=text)
    )
