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
from gameserver.jobs.locks import try_lock
from gameserver.jobs.owed import wake
from gameserver.refusal import Refused
from gameserver.reports.models import Delivery, Event, Notice, Webhook
from gameserver.reports.notices import webhooks

# A clinic's server may be down overnight, which the few minutes given to other work would not span.
_PAUSES = [timedelta(seconds=s) for s in (5, 60, 300, 1800, 2 * 3600, 6 * 3600, 16 * 3600)]
_REST = timedelta(seconds=5)  # The least that all of a clinic's calls wait after an overload.
_SWITCHED_OFF = "The webhook answered HTTP 410, and is switched off."


def due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(due_at__lte=timezone.now())


def failed() -> QuerySet[Delivery]:
    """Those that were given up."""
    return Delivery.objects.exclude(error="").filter(due_at=None)


def owe(notice: Notice, recipients: list[User]) -> None:
    """To these people, and to the clinic's webhook if it has one."""
    now = timezone.now()
    owed = [Delivery(notice=notice, recipient=recipient, due_at=now) for recipient in recipients]
    if webhook := _webhook_for(notice):
        owed.append(Delivery(notice=notice, due_at=max(now, webhook.rests_until or now)))
    for delivery in Delivery.objects.bulk_create(owed):
        wake("reports.deliver", delivery.pk)


def attempt(delivery: Delivery) -> None:
    if delivery.recipient:
        is_sent = try_to_mail(delivery.recipient.email, *_mail(delivery.notice))
        _record(delivery, "" if is_sent else "The mail could not be sent.")
        return
    # One call at a time to each clinic keeps their order, and leaves a worker free for slides.
    with try_lock("reports.webhook", delivery.notice.slide.clinic_id) as is_locked:
        if is_locked and (still_due := due().filter(pk=delivery.pk).first()):
            _call_in_order(still_due)


@transaction.atomic
def retry(actor: User, delivery: Delivery) -> None:
    webhook = None if delivery.recipient else _webhook_for(delivery.notice)
    if webhook and webhook.gone_at:
        message = _("The clinic’s webhook is switched off. Set its address again first.")
        raise Refused(message, "webhook_off")
    unsent = Delivery.objects.filter(pk=delivery.pk, delivered_at=None)
    if unsent.update(attempts=0, due_at=timezone.now()):
        audit.record(actor, "delivery.retried", delivery)
        wake("reports.deliver", delivery.pk)


def _webhook_for(notice: Notice) -> Webhook | None:
    return Webhook.objects.filter(clinic=notice.slide.clinic_id).first()


def _call_in_order(delivery: Delivery) -> None:
    """The slide's earlier calls go first, even if their own pause is not over.

    One that the server rejects holds up no other: the later one may be a contradicted report.
    """
    webhook = _webhook_for(delivery.notice)
    if webhook is None:
        _record(delivery, "The webhook was removed.")
        return
    if webhook.gone_at:
        _give_up(webhook)
        return
    calls = _waiting(webhook.pk).filter(notice__slide=delivery.notice.slide_id, pk__lte=delivery.pk)
    for each in calls.order_by("pk"):
        answer = webhooks.call(webhook, each.notice)
        if each == delivery or not answer.error:
            _record(each, answer.error)
        elif answer.is_down:
            _record(delivery, answer.error)
        if answer.is_gone:
            _switch_off(webhook)
            return
        if answer.is_down:
            _rest(webhook, max(answer.wait, _REST))
            return


def _waiting(clinic_id: int) -> QuerySet[Delivery]:
    return webhooks.undelivered(clinic_id).exclude(due_at=None)


@transaction.atomic
def _rest(webhook: Webhook, pause: timedelta) -> None:
    until = timezone.now() + pause
    if _unless_moved(webhook).update(rests_until=until):
        _waiting(webhook.pk).filter(due_at__lt=until).update(due_at=until)


@transaction.atomic
def _switch_off(webhook: Webhook) -> None:
    if _unless_moved(webhook).update(gone_at=timezone.now()):
        _give_up(webhook)
        audit.record(None, "webhook.switched_off", webhook.clinic)


def _give_up(webhook: Webhook) -> None:
    """The calls then wait in the console, so that an admin sees what the clinic has missed."""
    _waiting(webhook.pk).update(due_at=None, error=_SWITCHED_OFF)


def _unless_moved(webhook: Webhook) -> QuerySet[Webhook]:
    """An admin may have set another address during the call."""
    return Webhook.objects.filter(pk=webhook.pk, url=webhook.url)


def _record(delivery: Delivery, error: str) -> None:
    now = timezone.now()
    tries_again = error and delivery.attempts < len(_PAUSES)
    Delivery.objects.filter(pk=delivery.pk).update(
        attempts=delivery.attempts + 1,
        error=error,
        due_at=now + _PAUSES[delivery.attempts] if tries_again else None,
        delivered_at=None if error else now,
    )


def _mail(notice: Notice) -> tuple[str, str]:
    """Subject and body. Mail is not private, so they give neither the patient nor the result."""
    subjects = {
        Event.READY: _("Slide %(slide)s is ready for review"),
        Event.CHANGED: _("The result of slide %(slide)s has changed"),
        Event.OUTDATED: _("The signed report of slide %(slide)s is outdated"),
        Event.CONTRADICTED: _("The signed report of slide %(slide)s is contradicted"),
    }
    subject = subjects[Event(notice.event)] % {"slide": notice.slide_id}
    link = site_link(reverse("slide", args=[notice.slide_id]))
    body = _("%(news)s. Sign in to see it:\n\n%(link)s\n") % {"news": subject, "link": link}
    if notice.slide.is_urgent:
        subject = _("Urgent: %(news)s") % {"news": subject}
    return subject, body
