"""Accounts, settings, exports and the audit trail."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import urlencode
from django.utils.translation import gettext as _

from gameserver.accounts import resets
from gameserver.accounts.access import user_of
from gameserver.accounts.models import SiteSettings
from gameserver.console import forms
from gameserver.console.crowd import experts
from gameserver.console.research import exports
from gameserver.console.running import people, site_settings, trail
from gameserver.console.views.base import admin_action, admin_page, page_of, reporting, show


@admin_page
def accounts(request: HttpRequest) -> HttpResponse:
    filters = forms.Search(request.GET)
    waiting = page_of(request, resets.waiting_resets(), 10, "resets")
    return show(
        request,
        "accounts",
        filters=filters,
        page=page_of(request, people.find_people(filters.chosen().get("q", ""))),
        waiting=waiting,
        links=[
            (each, request.build_absolute_uri(resets.reset_link(each.user))) for each in waiting
        ],
    )


@admin_action
def open_reset(request: HttpRequest, id: int) -> HttpResponse:
    with reporting(request, _("Copy the reset link and pass it on.")):
        people.open_reset(user_of(request), get_object_or_404(people.people(), pk=id))
    return redirect("console-accounts")


@admin_action
def dismiss_reset(request: HttpRequest, id: int) -> HttpResponse:
    with reporting(request, _("The link is off the list.")):
        people.dismiss_reset(user_of(request), get_object_or_404(resets.waiting_resets(), pk=id))
    return redirect("console-accounts")


@admin_page
def settings(request: HttpRequest) -> HttpResponse:
    form = forms.SettingsForm(request.POST or None, SiteSettings.current())
    if not form.save_with(site_settings.change_settings, user_of(request)):
        return show(request, "settings", form=form)
    messages.success(request, _("The settings are saved."))
    return redirect("console-settings")


@admin_page
def downloads(request: HttpRequest) -> HttpResponse:
    filters = forms.PeriodForm(request.GET)
    period = filters.chosen()
    return show(
        request,
        "exports",
        filters=filters,
        period=urlencode(period),
        workloads=experts.workloads(**period) if filters.is_valid() else None,
        shared=exports.labelled_cells(with_library=False).count(),
    )


@admin_page
def audit(request: HttpRequest) -> HttpResponse:
    filters = forms.Search(request.GET)
    page = page_of(request, trail.find_entries(filters.chosen().get("q", "")))
    return show(request, "audit", filters=filters, page=page, lines=trail.lines_of(page))
