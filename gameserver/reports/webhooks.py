"""A clinic's webhook, signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
import secrets
import time

import requests
from django.db import transaction
from django.urls import reverse

from gameserver.accounts import audit
from gameserver.accounts.mail import site_link
from gameserver.accounts.models import Clinic, User
from gameserver.reports.models import Delivery, Notice, Webhook

_SECRET_PREFIX = "whsec_"
_TIMEOUT_SECONDS = 5


@transaction.atomic
def set_webhook(actor: User, clinic: Clinic, url: str) -> Webhook:
    """Set the address, keeping any secret. Only admins may: the server will call it."""
    webhook = Webhook.objects.filter(clinic=clinic).first()
    webhook = webhook or Webhook(clinic=clinic, secret=_new_secret())
    webhook.url = url
    webhook.clean_fields()
    webhook.save()
    audit.record(actor, "webhook.set", clinic)
    return webhook


@transaction.atomic
def renew_secret(actor: User, clinic: Clinic) -> None:
    if Webhook.objects.filter(clinic=clinic).update(secret=_new_secret()):
        audit.record(actor, "webhook.secret_renewed", clinic)


@transaction.atomic
def remove_webhook(actor: User, clinic: Clinic) -> None:
    Webhook.objects.filter(clinic=clinic).delete()
    unsent = Delivery.objects.filter(recipient=None, delivered_at=None)
    unsent.filter(notice__slide__clinic=clinic).delete()
    audit.record(actor, "webhook.removed", clinic)


def call(webhook: Webhook, notice: Notice) -> str:
    """Post the notice. Returns what went wrong, or nothing."""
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
        ) as answer:
            return "" if 200 <= answer.status_code < 300 else f"HTTP {answer.status_code}"
    except requests.RequestException as error:
        return type(error).__name__  # Its text would repeat the address, which may hold a secret.


def _payload(notice: Notice) -> dict[str, object]:
    return {
        "type": notice.event,
        "timestamp": notice.created_at.isoformat(),
        "data": {
            "slide": notice.slide_id,
            "outcome": notice.outcome,
            "report_version": notice.report_version,
            "url": site_link(reverse("api-slide", args=[notice.slide_id])),
        },
    }


def _new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
