from typing import Any, cast

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse, reverse_lazy
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from gameserver.accounts import forms, invitations, personal, registering, resets, tokens
from gameserver.accounts.access import Anyone, SignedIn, open_to, user_of
from gameserver.accounts.models import User
from gameserver.accounts.rates import ResetRate, SignUpRate, limited_to
from gameserver.refusal import Refused


def _form_page(
    request: HttpRequest, form: Any, title: str, submit: str, intro: str
) -> HttpResponse:
    context = {"form": form, "title": title, "submit": submit, "intro": intro}
    return render(request, "accounts/form.html", context)


def _done(request: HttpRequest, page: HttpResponse) -> HttpResponse:
    """Say that the form was acted on, so that a reload of this page does not act again."""
    page["Content-Location"] = request.path
    return page


def _sign_in(request: HttpRequest, user: User, then: str) -> HttpResponse:
    if user != request.user:
        login(request, user, backend=settings.AUTHENTICATION_BACKENDS[-1])
    return HttpResponseRedirect(then)


@open_to(SignedIn)
def landing(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    return redirect("/console/" if user.is_admin else "/slides/" if user.is_clinician else "/play/")


@open_to(Anyone)
@limited_to(SignUpRate)
def register(request: HttpRequest) -> HttpResponse:
    form = forms.RegisterForm(request.POST or None)
    if form.is_valid():
        try:
            user = registering.register(form.save(commit=False))
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            wanted = request.GET.get("next", "")
            is_ours = url_has_allowed_host_and_scheme(wanted, None)
            return _sign_in(request, user, wanted if is_ours else "/gate/")
    return render(request, "accounts/register.html", {"form": form})


@open_to(Anyone)
def accept_invitation(request: HttpRequest, code: str) -> HttpResponse:
    invitation = invitations.find_invitation(code)
    visitor = request.user if isinstance(request.user, User) else None
    if invitation is None:
        context = {
            "title": _("This invitation is no longer valid"),
            "message": _("It has been used or has expired. Ask an admin for a new one."),
        }
        return render(request, "accounts/notice.html", context, status=404)

    obstacle = visitor and invitations.obstacle_to(invitation, visitor)
    wants_new = obstacle or "new" in request.GET or "username" in request.POST
    joining = None if wants_new else visitor
    sent = request.POST if request.method == "POST" else None
    form: forms.NameForm
    if joining:
        form = forms.NameForm(sent, initial=forms.DetailsForm.values_of(joining))
    else:
        form = forms.InvitationForm(sent)
    if form.is_valid():
        user = joining or cast(ModelForm, form).save(commit=False)
        try:
            name = form.cleaned_data if joining else {}
            user = invitations.accept_invitation(invitation, user, **name)
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            return _sign_in(request, user, reverse("landing"))
    nickname, password = (request.POST.get(name, "") for name in ("username", "password"))
    if owner := forms.owner_of(request, nickname, password):  # An account that they already have.
        return _sign_in(request, owner, request.path)
    details = {"form": form, "clinic": invitation.clinic, "joining": joining, "obstacle": obstacle}
    return render(request, "accounts/invitation.html", details | {"duty": invitation.duty})


@open_to(Anyone)
@limited_to(ResetRate)
def request_reset(request: HttpRequest) -> HttpResponse:
    form = forms.ResetRequestForm(request.POST or None)
    if form.is_valid():
        message = resets.request_reset(form.cleaned_data["name"])
        context = {"title": _("Reset requested"), "message": message}
        return _done(request, render(request, "accounts/notice.html", context))
    intro = _("You will get a link with which to choose a new one.")
    return _form_page(request, form, _("Forgot your password?"), _("Request a link"), intro)


class ResetConfirmView(auth_views.PasswordResetConfirmView):
    template_name = "accounts/reset_confirm.html"
    success_url = reverse_lazy("login")

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        resets.finish_reset(form.user)
        messages.success(self.request, _("Your password is changed. Sign in with it."))
        return response


class PasswordChangeView(auth_views.PasswordChangeView):
    template_name = "accounts/form.html"
    success_url = reverse_lazy("account")
    extra_context = {"title": gettext_lazy("Change your password"), "submit": gettext_lazy("Save")}

    def form_valid(self, form: Any) -> HttpResponse:
        messages.success(self.request, _("Your password is changed."))
        return super().form_valid(form)


@open_to(SignedIn)
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = forms.TokenForm(request.POST or None)
    secret = None
    if form.is_valid():
        secret = tokens.issue_token(user, form.cleaned_data["name"])[1]
        form = forms.TokenForm()
    context = {
        "form": form,
        "secret": secret,
        "tokens": user.tokens.order_by("-pk"),
        "is_on_record": personal.is_on_record(user),
    }
    page = render(request, "accounts/account.html", context)
    return _done(request, page) if secret else page


@open_to(SignedIn)
def change_details(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = forms.DetailsForm(request, user, request.POST or None)
    if not form.is_valid():
        return _form_page(request, form, _("Change your name or e-mail"), _("Save"), "")
    personal.change_details(user, **form.cleaned_data)
    messages.success(request, _("Your details are saved."))
    return redirect("account")


@open_to(SignedIn)
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    tokens.revoke_token(user, get_object_or_404(user.tokens, pk=pk))
    messages.success(request, _("The token is revoked."))
    return redirect("account")
