"""Clinics, their clinicians and their webhooks."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from gameserver.accounts import invitations
from gameserver.accounts.access import user_of
from gameserver.accounts.models import Clinic, User
from gameserver.console import forms
from gameserver.console.running import clinics
from gameserver.console.views.base import admin_action, admin_page, page_of, reporting, show
from gameserver.reports import staff
from gameserver.reports.clinics import clinicians_of, update_clinic
from gameserver.reports.forms import InviteForm
from gameserver.reports.models import Webhook
from gameserver.reports.notices import webhooks


@admin_page
def index(request: HttpRequest) -> HttpResponse:
    form = forms.NewClinicForm(request.POST or None)
    if form.is_valid():
        with reporting(request, _("The clinic is created. Now invite its clinicians.")):
            created = clinics.create_clinic(user_of(request), **form.cleaned_data)
            return redirect("console-clinic", created.pk)
    return show(request, "clinics", form=form, page=page_of(request, clinics.clinics()))


@admin_page
def clinic(request: HttpRequest, id: int) -> HttpResponse:
    form = forms.ClinicForm(request.POST or None, get_object_or_404(Clinic, pk=id))
    if not form.save_with(update_clinic, user_of(request), form.instance):
        return _clinic_page(request, id, form=form)
    messages.success(request, _("The clinic is saved."))
    return redirect("console-clinic", id)


@admin_action
def invite(request: HttpRequest, id: int) -> HttpResponse:
    form = InviteForm(request.POST)
    if not form.is_valid():
        return _clinic_page(request, id, invite_form=form)
    inviting = get_object_or_404(Clinic, pk=id)
    if invitations.invite(user_of(request), inviting, **form.cleaned_data).mailed:
        messages.success(request, _("The invitation is mailed."))
    else:
        messages.warning(request, _("No mail was sent. Copy the invitation's link and pass it on."))
    return redirect("console-clinic", id)


@admin_action
def cancel_invitation(request: HttpRequest, id: int) -> HttpResponse:
    invitation = get_object_or_404(invitations.open_invitations(), pk=id)
    with reporting(request, _("The invitation is cancelled.")):
        invitations.cancel_invitation(user_of(request), invitation)
    return redirect("console-clinic", invitation.clinic_id)


@admin_action
def remove_clinician(request: HttpRequest, id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=id, clinic__isnull=False)
    with reporting(request, _("They can no longer see the clinic's slides.")):
        staff.remove_clinician(user_of(request), user)
    return redirect("console-clinic", user.clinic_id)


@admin_action
def set_webhook(request: HttpRequest, id: int) -> HttpResponse:
    form = forms.WebhookForm(request.POST, None)
    if not form.save_with(clinics.set_webhook, user_of(request), get_object_or_404(Clinic, pk=id)):
        return _clinic_page(request, id, webhook_form=form)
    messages.success(request, _("The webhook is set. Give its secret to the clinic."))
    return redirect("console-clinic", id)


@admin_action
def renew_secret(request: HttpRequest, id: int) -> HttpResponse:
    with reporting(request, _("The webhook has a new secret. Give it to the clinic.")):
        hooked = get_object_or_404(Clinic, pk=id, webhook__isnull=False)
        webhooks.renew_secret(user_of(request), hooked)
    return redirect("console-clinic", id)


@admin_action
def remove_webhook(request: HttpRequest, id: int) -> HttpResponse:
    with reporting(request, _("The webhook is removed.")):
        webhooks.remove_webhook(user_of(request), get_object_or_404(Clinic, pk=id))
    return redirect("console-clinic", id)


def _clinic_page(request: HttpRequest, id: int, **submitted: object) -> HttpResponse:
    """With its three forms, of which one may have been submitted and found wanting."""
    shown = get_object_or_404(Clinic, pk=id)
    webhook = Webhook.objects.filter(clinic=shown).first()
    fresh = {
        "form": forms.ClinicForm(None, shown),
        "invite_form": InviteForm(),
        "webhook_form": forms.WebhookForm(None, webhook),
    }
    return show(
        request,
        "clinic",
        "clinics",
        clinic=shown,
        clinicians=clinicians_of(shown),
        invitations=[
            (each, request.build_absolute_uri(invitations.invitation_link(each)))
            for each in invitations.open_invitations().filter(clinic=shown)
        ],
        webhook=webhook,
        **fresh | submitted,
    )
