"""A clinic's webhook, signed and called as the Standard Webhooks specification says."""

import base64
import hmac
import json
import secrets
import time
from dataclasses import dataclass
from datetime import timedelta

import requests
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.http import parse_http_date_safe

from gameserver.accounts import audit
from gameserver.accounts.mail import site_link
from gameserver.accounts.models import Clinic, User
from gameserver.reports.models import Delivery, Notice, Webhook

_SECRET_PREFIX = "whsec_"
_TIMEOUT_SECONDS = 20  # The specification recommends 15 to 30.
_OVERLOADED = (429, 502, 503, 504)
_LONGEST_WAIT = timedelta(days=1)


@dataclass(frozen=True)
class Answer:
    error: str = ""
    is_down: bool = False
    """The server itself is away or overloaded, so any other call would fail as well."""
    is_gone: bool = False
    wait: timedelta = timedelta()
    """How long it asked to be left alone."""


def undelivered(clinic_id: int) -> QuerySet[Delivery]:
    calls = Delivery.objects.filter(recipient=None, notice__slide__clinic=clinic_id)
    return calls.filter(delivered_at=None)


@transaction.atomic
def set_webhook(actor: User, clinic: Clinic, url: str) -> Webhook:
    """Set the address and switch it on, keeping any secret. Only admins may: it will be called."""
    webhook = Webhook.objects.filter(clinic=clinic).first()
    webhook = webhook or Webhook(clinic=clinic, secret=_new_secret())
    webhook.url, webhook.gone_at, webhook.rests_until = url, None, None
    webhook.clean_fields(exclude=["gone_at", "rests_until"])
    webhook.save()
    undelivered(clinic.pk).exclude(due_at=None).update(due_at=timezone.now())
    audit.record(actor, "webhook.set", clinic)
    return webhook


@transaction.atomic
def renew_secret(actor: User, clinic: Clinic) -> None:
    if Webhook.objects.filter(clinic=clinic).update(secret=_new_secret()):
        audit.record(actor, "webhook.secret_renewed", clinic)


@transaction.atomic
def remove_webhook(actor: User, clinic: Clinic) -> None:
    Webhook.objects.filter(clinic=clinic).delete()
    undelivered(clinic.pk).delete()
    audit.record(actor, "webhook.removed", clinic)


def call(webhook: Webhook, notice: Notice) -> Answer:
    body = json.dumps(_payload(notice)).encode()
    message_id, sent_at = str(notice.key), str(int(time.time()))
    key = base64.b64decode(webhook.secret.removeprefix(_SECRET_PREFIX))
    digest = hmac.digest(key, f"{message_id}.{sent_at}.".encode() + body, "sha256")
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Ringhunt",
        "Webhook-Id": message_id,
        "Webhook-Timestamp": sent_at,
        "Webhook-Signature": f"v1,{base64.b64encode(digest).decode()}",
    }
    try:
        # Streaming leaves the answer's body unread, however large it is.
        with requests.post(
            webhook.url,
            body,
            headers=headers,
            timeout=_TIMEOUT_SECONDS,
            allow_redirects=False,
            stream=True,
        ) as response:
            status, wait = response.status_code, _wait(response.headers.get("Retry-After", ""))
    except requests.RequestException as error:
        # Its text would repeat the address, which may hold a secret.
        return Answer(type(error).__name__, is_down=True)
    if 200 <= status < 300:
        return Answer()
    is_down = status in _OVERLOADED or bool(wait)
    return Answer(f"HTTP {status}", is_down=is_down, is_gone=status == 410, wait=wait)


def _wait(retry_after: str) -> timedelta:
    """The header gives seconds or a date. Anything else asks for no wait."""
    if retry_after.strip().isdecimal():
        seconds = float(retry_after)
    else:
        seconds = (parse_http_date_safe(retry_after) or 0) - time.time()
    return timedelta(seconds=min(max(seconds, 0), _LONGEST_WAIT.total_seconds()))


def _payload(notice: Notice) -> dict[str, object]:
    later = Delivery.objects.filter(notice__slide=notice.slide_id, notice__gt=notice.pk)
    return {
        "type": notice.event,
        "timestamp": notice.created_at.isoformat(),
        "data": {
            "slide": notice.slide_id,
            "outcome": notice.outcome,
            "film": notice.film,
            "report_version": notice.report_version,
            "sequence": notice.pk,
            "is_late": later.filter(recipient=None, delivered_at__isnull=False).exists(),
            "url": site_link(reverse("api-slide", args=[notice.slide_id])),
        },
    }


def _new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
