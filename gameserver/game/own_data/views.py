from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from gameserver.accounts.access import SignedIn, open_to, user_of
from gameserver.game.models import Team
from gameserver.game.own_data.deletion import ConfirmationForm, delete_account
from gameserver.refusal import Refused


@open_to(SignedIn)
def deletion(request: HttpRequest) -> HttpResponse:
    user, form = user_of(request), ConfirmationForm(request, request.POST or None)
    if form.is_valid():
        try:
            delete_account(user)
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            logout(request)
            messages.success(request, _("Your account is deleted. Thank you for playing."))
            return redirect("home")
    context = {"form": form, "teams_led": Team.objects.filter(leader=user.pk).order_by("name")}
    return render(request, "accounts/delete.html", context)
