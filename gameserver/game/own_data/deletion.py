"""Deleting an account. Diagnoses rest on its votes, so they stay, with nothing to say whose."""

import secrets
from typing import Any

from axes.utils import reset as forget_failed_sign_ins
from django import forms
from django.contrib.auth import authenticate
from django.db import transaction
from django.http import HttpRequest
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from gameserver.accounts import audit
from gameserver.accounts.access import user_of
from gameserver.accounts.models import Invitation, ResetRequest, User
from gameserver.accounts.personal import is_on_record
from gameserver.game import handover
from gameserver.game.models import MissedCell, PracticeRecord, RatingStep
from gameserver.game.players import locked_player
from gameserver.game.rewards.totals import teams_with, update_teams
from gameserver.questions.models import Project, State
from gameserver.refusal import Refused
from gameserver.sql.erasing import erase_on_commit


class ConfirmationForm(forms.Form):
    """Wrong passwords count toward the lock-out, as they do on signing in."""

    password = forms.CharField(
        label=gettext_lazy("Password"),
        strip=False,
        max_length=200,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, request: HttpRequest, data: Any) -> None:
        super().__init__(data)
        self.request = request

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        name = user_of(self.request).username
        if authenticate(self.request, username=name, password=password) is None:
            raise forms.ValidationError(_("That is not your password."))
        return password


@transaction.atomic
def delete_account(user: User) -> None:
    if is_on_record(user):
        message = _(
            "Reviews, reports and the audit trail name those who work or have worked on slides, "
            "so this account cannot be deleted."
        )
        raise Refused(message, "staff_account")
    if user.projects.exclude(state=State.DELETED).exists():
        raise Refused(_("Delete your projects first, or ask an admin to."), "owns_projects")
    player = locked_player(user)
    Project.guests.through.objects.filter(user=user).delete()
    handover.release_open_frames(player)
    player.teams_led.all().delete()
    teams = teams_with([player.pk])
    player.teams.clear()
    update_teams(teams)
    MissedCell.objects.filter(skill__player=player).delete()
    PracticeRecord.objects.filter(skill__player=player).delete()
    RatingStep.objects.filter(skill__player=player).delete()
    player.real_names.all().delete()
    player.solutions.all().delete()
    player.sanctions.update(reason="")
    user.tokens.all().delete()
    ResetRequest.objects.filter(user=user).delete()
    Invitation.objects.filter(accepted_by=user).delete()  # It holds a former clinician's address.
    forget_failed_sign_ins(username=user.nickname_key)

    user.username = f"deleted-{secrets.token_hex(6)}"
    user.email = user.first_name = user.last_name = ""
    user.is_active, user.last_login = False, None
    user.set_unusable_password()  # Which also ends every session.
    user.save()
    audit.record(None, "account.deleted", user)
    erase_on_commit()
