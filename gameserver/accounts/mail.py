import logging

from django.conf import settings
from django.core.mail import get_connection, send_mail

logger = logging.getLogger(__name__)


def site_link(path: str) -> str:
    return f"{settings.SITE_URL}{path}"


def is_mail_working() -> bool:
    """Whether the mail server takes the site's connection and password. Nothing is sent."""
    if not settings.SENDS_MAIL:
        return False
    try:
        with get_connection():
            return True
    except OSError as error:
        logger.error("The mail server cannot be used: %s", type(error).__name__)
        return False


def try_to_mail(address: str, subject: str, body: str) -> bool:
    """Send a message if the site can. On False the caller must get the news out another way."""
    if not (settings.SENDS_MAIL and address):
        return False
    try:
        send_mail(subject, body, None, [address])
    except (OSError, ValueError) as error:  # The second is for an address that cannot be encoded.
        logger.error("Mail could not be sent: %s", type(error).__name__)
        return False
    return True
