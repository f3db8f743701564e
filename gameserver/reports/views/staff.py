"""The head's page of staff and invitations."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from gameserver.accounts import invitations
from gameserver.accounts.access import user_of
from gameserver.reports import clinics, staff
from gameserver.reports.forms import DutyForm, InviteForm
from gameserver.reports.views.base import clinic_for, head_page


@head_page
def staff_list(request: HttpRequest, id: int) -> HttpResponse:
    clinic = clinic_for(request, id)
    form = InviteForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        if invitations.invite(user_of(request), clinic, **form.cleaned_data).mailed:
            messages.success(request, _("The invitation is mailed."))
        else:
            words = _("No mail was sent. Copy the invitation's link and pass it on.")
            messages.warning(request, words)
        return redirect("staff", id)
    context = {
        "clinic": clinic,
        "form": form,
        "members": clinics.clinicians_of(clinic),
        "invitations": [
            (each, request.build_absolute_uri(invitations.invitation_link(each)))
            for each in invitations.visible_invitations(user_of(request)).filter(clinic=clinic)
        ],
    }
    return render(request, "clinic/staff.html", context)


@head_page
def member(request: HttpRequest, id: int, user: int) -> HttpResponse:
    clinic = clinic_for(request, id)
    shown = get_object_or_404(clinics.clinicians_of(clinic), pk=user)
    sent = request.POST if request.method == "POST" else None
    if sent and "remove" in sent:
        staff.remove_clinician(user_of(request), shown)
        messages.success(request, _("They can no longer see the clinic's slides."))
        return redirect("staff", id)
    form = DutyForm(sent, staff.duty_facts(shown))
    if form.save_with(staff.set_duty, user_of(request), shown):
        return redirect("staff", id)
    return render(request, "clinic/member.html", {"clinic": clinic, "member": shown, "form": form})


@head_page
@require_POST
def cancel_invitation(request: HttpRequest, id: int, invitation: int) -> HttpResponse:
    clinic, user = clinic_for(request, id), user_of(request)
    found = get_object_or_404(invitations.visible_invitations(user), clinic=clinic, pk=invitation)
    invitations.cancel_invitation(user, found)
    messages.success(request, _("The invitation is cancelled."))
    return redirect("staff", id)
