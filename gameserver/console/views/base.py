"""What the console's pages share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from gameserver.accounts.access import Admins, View, open_to
from gameserver.refusal import Refused

_MENU = [
    (
        _("Watch"),
        [
            ("overview", _("Overview")),
            ("players", _("Players")),
            ("diagnoses", _("Diagnoses")),
            ("accuracy", _("Accuracy")),
            ("planner", _("Planner")),
            ("machine", _("Machine")),
            ("surveillance", _("Surveillance")),
        ],
    ),
    (
        _("Manage"),
        [
            ("library", _("Library")),
            ("clinics", _("Clinics")),
            ("accounts", _("Accounts")),
            ("settings", _("Settings")),
            ("exports", _("Exports")),
            ("audit", _("Audit trail")),
        ],
    ),
]
_TITLES = {name: title for _group, pages in _MENU for name, title in pages}


def admin_page(view: View) -> View:
    """Never cached, because pages show links and secrets that let their holder in."""
    return open_to(Admins)(never_cache(view))


def admin_action(view: View) -> View:
    return open_to(Admins)(require_POST(view))


def show(request: HttpRequest, name: str, under: str = "", /, **context: Any) -> HttpResponse:
    """Render a page, with the menu's entry for `under` (or else its own) marked."""
    section = under or name
    menu = {"menu": _MENU, "section": section, "section_title": _TITLES[section]}
    return render(request, f"console/{name}.html", menu | context)


def page_of(request: HttpRequest, rows: QuerySet[Any], size: int = 50, key: str = "page") -> Page:
    return Paginator(rows, size).get_page(request.GET.get(key))


@contextmanager
def reporting(request: HttpRequest, success: str) -> Iterator[None]:
    """Say on the next page that the action was done, or why it was refused."""
    try:
        yield
    except Refused as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, success)


def checked(form: BaseForm) -> dict[str, Any]:
    """The data of a form so small that a refusal can stand in for showing it again."""
    for name, errors in form.errors.items():
        raise Refused(f"{form[name].label}: {errors[0]}", "invalid")
    return form.cleaned_data
