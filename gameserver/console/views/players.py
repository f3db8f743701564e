"""Comparing players, and acting on one."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from gameserver.accounts.access import user_of
from gameserver.console import forms
from gameserver.console.crowd import experts, players, plots
from gameserver.console.running import people
from gameserver.console.views.base import (
    admin_action,
    admin_page,
    checked,
    page_of,
    reporting,
    show,
)
from gameserver.game.fair_play import sanctions

_PLOTTED = 200  # More marks than this hide each other.


@admin_page
def ranking(request: HttpRequest) -> HttpResponse:
    filters = forms.PlayerFilters(request.GET)
    wanted = filters.chosen()
    page = page_of(request, players.ranking(**wanted))
    latest = players.ranking(**wanted | {"order": players.Order.LATEST})[:_PLOTTED]
    return show(
        request,
        "players",
        filters=filters,
        page=page,
        records=list(enumerate(players.Record.of(page), page.start_index())),
        chart=plots.players_chart(players.Record.of(latest)),
        plotted=_PLOTTED,
    )


@admin_page
def player(request: HttpRequest, id: int) -> HttpResponse:
    row = get_object_or_404(players.with_records(players.accounts()), pk=id)
    (record,) = players.Record.of([row])
    return show(
        request,
        "player",
        "players",
        record=record,
        sanctions=players.sanctions_of(record.user),
        reason_form=forms.ReasonForm(auto_id="suspension_%s"),
        reinstatement_form=forms.ReasonForm(auto_id="reinstatement_%s"),
        withdrawal_form=forms.WithdrawalForm(),
    )


@admin_action
def set_expert(request: HttpRequest, id: int, is_expert: bool) -> HttpResponse:
    done = _("Marked as a verified expert.") if is_expert else _("No longer marked as an expert.")
    with reporting(request, done):
        user = get_object_or_404(players.accounts(), pk=id)
        experts.set_expert(user_of(request), user, is_expert)
    return redirect("console-player", id)


@admin_action
def allow_projects(request: HttpRequest, id: int, may_own: bool) -> HttpResponse:
    done = _("They can now own projects.") if may_own else _("They can no longer own projects.")
    with reporting(request, done):
        people.allow_projects(
            user_of(request), get_object_or_404(players.accounts(), pk=id), may_own
        )
    return redirect("console-player", id)


@admin_action
def suspend(request: HttpRequest, id: int) -> HttpResponse:
    user = get_object_or_404(players.accounts(), pk=id)
    with reporting(request, _("Suspended. Their votes count until you withdraw them.")):
        sanctions.suspend(user_of(request), user, **checked(forms.ReasonForm(request.POST)))
    return redirect("console-player", id)


@admin_action
def reinstate(request: HttpRequest, id: int) -> HttpResponse:
    user = get_object_or_404(players.accounts(), pk=id)
    with reporting(request, _("Reinstated. They can play again.")):
        sanctions.reinstate(user_of(request), user, **checked(forms.ReasonForm(request.POST)))
    return redirect("console-player", id)


@admin_action
def withdraw(request: HttpRequest, id: int) -> HttpResponse:
    user = get_object_or_404(players.accounts(), pk=id)
    with reporting(request, _("The votes are withdrawn, and their cells are being judged again.")):
        wanted = checked(forms.WithdrawalForm(request.POST))
        sanctions.withdraw_votes(user_of(request), user, wanted["reason"], wanted["since"])
    return redirect("console-player", id)
