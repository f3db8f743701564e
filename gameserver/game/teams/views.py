from django import forms
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST, require_safe

from gameserver.accounts.access import Anyone, SignedIn, open_to, user_of
from gameserver.game.courses import queries as courses
from gameserver.game.models import Team
from gameserver.game.teams import actions, queries
from gameserver.refusal import Refused


class TeamForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Team name"), label_suffix="", max_length=40)


class NameForm(forms.Form):
    name = forms.CharField(max_length=100, required=False)


def _team(request: HttpRequest, pk: int) -> Team:
    return get_object_or_404(queries.teams_open_to(user_of(request)), pk=pk)


def _removal(request: HttpRequest, pk: int) -> HttpResponse | None:
    """The page for someone who was removed from that team."""
    if not request.user.is_authenticated:
        return None
    team = Team.objects.filter(pk=pk, removed=request.user.pk).first()
    return render(request, "game/team_removed.html", {"team": team}, status=403) if team else None


@open_to(SignedIn)
def teams(request: HttpRequest) -> HttpResponse:
    user, form = user_of(request), TeamForm(request.POST or None)
    if form.is_valid():
        try:
            return redirect("team", actions.create_team(user, form.cleaned_data["name"]).pk)
        except Refused as refusal:
            form.add_error("name", str(refusal))
    return render(request, "game/teams.html", {"teams": queries.teams_of(user), "form": form})


@open_to(SignedIn)
@require_safe
def team_page(request: HttpRequest, pk: int) -> HttpResponse:
    if not user_of(request).is_admin and (removal := _removal(request, pk)):
        return removal
    team = _team(request, pk)
    assignments = courses.open_to(user_of(request)).filter(team=team).order_by("-pk")
    return render(
        request, "game/team.html", queries.details_of(request, team) | {"assignments": assignments}
    )


@open_to(SignedIn)
@require_POST
def give_name(request: HttpRequest, pk: int) -> HttpResponse:
    team, form = _team(request, pk), NameForm(request.POST)
    if form.is_valid():
        actions.give_name(user_of(request), team, form.cleaned_data["name"])
        messages.success(request, _("Saved."))
    else:
        messages.error(request, str(form.errors["name"][0]))
    return redirect("team", pk)


@open_to(Anyone)
def join(request: HttpRequest, code: str) -> HttpResponse:
    """Open to strangers, so that a pupil sees whose class it is before making an account."""
    team = queries.team_with_code(code).first()
    if team is None:
        return render(request, "game/team_join.html", status=404)
    if removal := _removal(request, team.pk):
        return removal
    if request.user.is_authenticated and team.members.filter(pk=request.user.pk).exists():
        return redirect("team", team.pk)
    if request.method != "POST":
        return render(request, "game/team_join.html", {"team": team})
    if not request.user.is_authenticated:
        return redirect_to_login(request.path)
    try:
        actions.join_team(user_of(request), team)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("team-join", code)
    messages.success(request, _("You have joined the team."))
    return redirect("team", team.pk)


@open_to(SignedIn)
@require_POST
def renew_link(request: HttpRequest, pk: int) -> HttpResponse:
    actions.renew_link(user_of(request), _team(request, pk))
    messages.success(request, _("Here is the new link. The old one no longer works."))
    return redirect("team", pk)


@open_to(SignedIn)
@require_POST
def remove_member(request: HttpRequest, pk: int, member: int) -> HttpResponse:
    user, team = user_of(request), _team(request, pk)
    player = get_object_or_404(team.members, user__pk=member)
    try:
        actions.remove_member(user, team, player)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("team", pk)
    if member == user.pk:
        messages.success(request, _("You have left the team."))
        return redirect("teams")
    messages.success(request, _("%(name)s is out of the team.") % {"name": player.user.nickname})
    return redirect("team", pk)


@open_to(SignedIn)
@require_POST
def allow_back(request: HttpRequest, pk: int, member: int) -> HttpResponse:
    actions.allow_back(user_of(request), _team(request, pk), member)
    messages.success(request, _("They can join again with the team’s link."))
    return redirect("team", pk)


@open_to(SignedIn)
@require_POST
def close(request: HttpRequest, pk: int) -> HttpResponse:
    actions.close_team(user_of(request), _team(request, pk))
    messages.success(request, _("The team is closed."))
    return redirect("teams")
