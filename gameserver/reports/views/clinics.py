from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from gameserver.accounts.access import user_of
from gameserver.machine.queries import clearing
from gameserver.reports import clinics
from gameserver.reports.forms import ClinicForm
from gameserver.reports.models import Webhook
from gameserver.reports.views.base import clinic_for, clinic_page


@clinic_page
def clinic_settings(request: HttpRequest, id: int) -> HttpResponse:
    user = user_of(request)
    clinic = clinic_for(request, id)
    form = ClinicForm(request.POST if request.method == "POST" else None, clinic, user)
    if form.save_with(clinics.choose, user, clinic):
        messages.success(request, _("The settings are saved."))
        return redirect("clinic-settings", id)
    context = {
        "clinic": clinic,
        "form": form,
        "clearing": clearing(clinic),
        "sends_mail": settings.SENDS_MAIL,
        "has_webhook": Webhook.objects.filter(clinic=clinic, gone_at=None).exists(),
    }
    return render(request, "clinic/settings.html", context)
