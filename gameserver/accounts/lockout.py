"""Callbacks for django-axes, which locks a name out after repeated wrong passwords."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from fusion.identifiers import key_of

_LONGEST = 255  # The width of the column in which django-axes keeps a name.


def attempted_name(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Signing in ignores case, so counting failures must too."""
    typed = str((credentials or request.POST).get("username", ""))
    return key_of(typed.strip()[:_LONGEST])[:_LONGEST]


def locked_out(request: HttpRequest, *_ignored: Any) -> HttpResponse:
    minutes = int(settings.AXES_COOLOFF_TIME.total_seconds() // 60)
    message = _("Too many wrong passwords. Try again in %(minutes)d minutes.") % {
        "minutes": minutes
    }
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message, "code": "locked_out"}, status=429)
    context = {"title": _("Locked for now"), "message": message}
    return render(request, "accounts/notice.html", context, status=429)
