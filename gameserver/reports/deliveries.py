"""Getting notices to mailboxes and webhooks: at least once, with retries for about a day."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.mail import site_link, try_to_mail
from gameserver.accounts.models import User
from gameserver.jobs.owed import wake
from gameserver.reports import webhooks
from gameserver.reports.models import Delivery, Event, Notice, Webhook

# A clinic's server may be down overnight, which the few minutes given to other work would not span.
_PAUSES = [timedelta(seconds=s) for s in (5, 60, 300, 1800, 2 * 3600, 6 * 3600, 16 * 3600)]


def due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(due_at__lte=timezone.now())


def failed() -> QuerySet[Delivery]:
    """Those that were given up."""
    return Delivery.objects.exclude(error="").filter(due_at=None)


def attempt(delivery: Delivery) -> None:
    notice = delivery.notice
    if delivery.recipient:
        is_sent = try_to_mail(delivery.recipient.email, *_mail(notice))
        error = "" if is_sent else "The mail could not be sent."
    elif webhook := Webhook.objects.filter(clinic=notice.slide.clinic_id).first():
        error = webhooks.call(webhook, notice)
    else:
        error = "The webhook was removed."
    now = timezone.now()
    tries_again = error and delivery.attempts < len(_PAUSES)
    Delivery.objects.filter(pk=delivery.pk).update(
        attempts=delivery.attempts + 1,
        error=error,
        due_at=now + _PAUSES[delivery.attempts] if tries_again else None,
        delivered_at=None if error else now,
    )


@transaction.atomic
def retry(actor: User, delivery: Delivery) -> None:
    unsent = Delivery.objects.filter(pk=delivery.pk, delivered_at=None)
    if unsent.update(attempts=0, due_at=timezone.now()):
        audit.record(actor, "delivery.retried", delivery)
        wake("reports.deliver", delivery.pk)


def _mail(notice: Notice) -> tuple[str, str]:
    """Subject and body. Mail is not private, so they give neither the patient nor the result."""
    subjects = {
        Event.READY: _("Slide %(slide)s is ready for review"),
        Event.CHANGED: _("The result of slide %(slide)s has changed"),
        Event.CONTRADICTED: _("The signed report of slide %(slide)s is contradicted"),
    }
    subject = subjects[Event(notice.event)] % {"slide": notice.slide_id}
    link = site_link(reverse("slide", args=[notice.slide_id]))
    body = _("%(news)s. Sign in to see it:\n\n%(link)s\n") % {"news": subject, "link": link}
    if notice.slide.is_urgent:
        subject = _("Urgent: %(news)s") % {"news": subject}
    return subject, body
