"""Rate limits. They only slow abuse down, and nothing essential rests on them.

Each web process counts in its own memory, so they need no Redis and cannot fail with it.
"""

from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _
from rest_framework.throttling import BaseThrottle, SimpleRateThrottle

from gameserver.accounts.access import View


def client_address(request: Any) -> str | None:
    """The address that the TLS proxy saw, or with no proxy the peer's."""
    return BaseThrottle().get_ident(request)


class _PostRate(SimpleRateThrottle):
    def get_cache_key(self, request: Any, view: Any) -> str | None:
        return f"rate:{self.scope}:{self.who(request)}" if request.method == "POST" else None

    def who(self, request: Any) -> object:
        return client_address(request)


class SignUpRate(_PostRate):
    scope = "sign_up"


class ResetRate(_PostRate):
    scope = "reset"


class UploadRate(_PostRate):
    """By account, so that colleagues behind one address do not use up each other's."""

    scope = "upload"

    def who(self, request: Any) -> object:
        return request.user.pk


def limited_to(rate: type[SimpleRateThrottle]) -> Callable[[View], View]:
    """What `throttle_classes` is to the API, for a page."""

    def decorate(view: View) -> View:
        @wraps(view)
        def page(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if rate().allow_request(request, view):  # type: ignore[arg-type]
                return view(request, *args, **kwargs)
            context = {
                "title": _("Too many requests"),
                "message": _("Too many have come from your network. Try again in a while."),
            }
            status = HTTPStatus.TOO_MANY_REQUESTS
            return render(request, "accounts/notice.html", context, status=status)

        return page

    return decorate
