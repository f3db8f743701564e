"""A form is acted on once, however often a double click or a reload sends it.

Django masks the CSRF token anew for every page, so two requests with the same address and body
are the same form of the same page. A form counts as acted on if its view redirects, or answers
with a page that names its own address in `Content-Location`.
"""

import time
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import resolve_url
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from gameserver.accounts.models import User
from gameserver.jobs.locks import try_lock
from gameserver.operations.models import SentForm

Handler = Callable[[HttpRequest], HttpResponseBase]

_WAIT_SECONDS = 0.05
_DOUBLE_CLICK = timedelta(minutes=1)  # With room for a slow first answer.


def act_once(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not _is_from_a_page(request):
            return get_response(request)
        digest = _digest(f"{request.get_full_path()} {list(request.POST.lists())}")
        while True:  # A second click waits for the outcome of the first.
            with try_lock("forms", int(digest[:8], 16)) as is_locked:
                if is_locked:
                    sent = SentForm.objects.filter(pk=digest).select_related("signed_in").first()
                    return _repeat(request, sent) if sent else _act(request, digest, get_response)
            time.sleep(_WAIT_SECONDS)

    return middleware


def forget_old_forms() -> None:
    """By now the session that sent them has ended."""
    oldest = timezone.now() - timedelta(seconds=settings.SESSION_COOKIE_AGE)
    SentForm.objects.filter(at__lt=oldest).delete()


def _is_from_a_page(request: HttpRequest) -> bool:
    is_form = request.content_type == "application/x-www-form-urlencoded"
    if not (request.method == "POST" and is_form) or request.path.startswith("/api/"):
        return False
    return bool(len(request.POST.get("csrfmiddlewaretoken", "")) == CSRF_TOKEN_LENGTH)


def _act(request: HttpRequest, digest: str, get_response: Handler) -> HttpResponseBase:
    session = request.session.session_key
    response = get_response(request)
    location = response.get("Location") or response.get("Content-Location")
    was_turned_away = location and location.startswith(f"{resolve_url(settings.LOGIN_URL)}?")
    if location and not was_turned_away:
        user = request.user if isinstance(request.user, User) else None
        signed_in = user if request.session.session_key != session else None
        SentForm.objects.create(
            digest=digest, browser=_browser(request), location=location, signed_in=signed_in
        )
    return response


def _repeat(request: HttpRequest, sent: SentForm) -> HttpResponseBase:
    # A browser drops the answer to the first click, and with it the cookie of a new session.
    is_second_click = sent.browser == _browser(request) and sent.at > timezone.now() - _DOUBLE_CLICK
    if is_second_click and sent.signed_in and sent.signed_in.is_active:
        login(request, sent.signed_in, backend=settings.AUTHENTICATION_BACKENDS[-1])
    else:
        messages.info(request, _("This form had been sent before, so it was not repeated."))
    return HttpResponseRedirect(sent.location)


def _browser(request: HttpRequest) -> str:
    return _digest(request.COOKIES.get(settings.CSRF_COOKIE_NAME, ""))


def _digest(text: str) -> str:
    """Keyed, because a form may hold a password or a patient's details."""
    return salted_hmac(__name__, text, algorithm="sha256").hexdigest()
