from datetime import MAXYEAR, MINYEAR, datetime
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.functional import lazy
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from gameserver.accounts.models import Clinic, SiteSettings
from gameserver.console.crowd import planner, players
from gameserver.console.research import surveillance
from gameserver.console.running import clinics, site_settings
from gameserver.reports.clinics import LABELS, details
from gameserver.reports.models import Webhook
from gameserver.reports.summaries import worklist
from gameserver.rest.http import MAX_ID
from gameserver.saving.forms import VersionedForm


def _date_field(label: Any) -> forms.DateField:
    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")
    label = format_lazy("{} ({})", label, lazy(timezone.get_current_timezone_name, str)())
    return forms.DateField(label=label, widget=widget, required=False)


class Filters(forms.Form):
    """Read from an address's query, where anything may be left out."""

    def __init__(self, query: Any) -> None:
        fields = self.base_fields
        defaults = {name: field.initial for name, field in fields.items()}
        super().__init__(defaults | {name: query[name] for name in fields if query.get(name)})

    def chosen(self) -> dict[str, Any]:
        """What is valid among the choices. The page shows the errors of the rest."""
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value}


class Search(Filters):
    q = forms.CharField(label=_("Search"), required=False, max_length=150, widget=forms.SearchInput)


class PlayerFilters(Search):
    group = forms.ChoiceField(label=_("Show"), choices=players.Group.choices, initial="all")
    order = forms.ChoiceField(
        label=_("Rank by"), choices=players.Order.choices, initial="agreement"
    )


class SlideFilters(Search):
    show = forms.ChoiceField(label=_("Show"), choices=worklist.Show.choices, initial="all")
    clinic = forms.ModelChoiceField(
        Clinic.objects.all(), label=_("Clinic"), required=False, empty_label=_("All")
    )


class PlannerForm(Filters):
    prevalence = forms.FloatField(
        label=_("Cells infected (%)"),
        min_value=100 * planner.LEAST,
        max_value=100 * planner.MOST,
        initial=round(100 * planner.DEFAULT_PREVALENCE),
    )
    target = forms.FloatField(
        label=_("Errors allowed (%)"),
        min_value=100 * planner.LEAST,
        max_value=100 * planner.MOST,
        initial=round(100 * planner.DEFAULT_TARGET),
    )


class WeeksForm(Filters):
    weeks = forms.IntegerField(
        label=_("Weeks"),
        min_value=1,
        max_value=surveillance.MAX_WEEKS,
        initial=surveillance.DEFAULT_WEEKS,
    )


class PeriodForm(Filters):
    start = _date_field(_("From"))
    end = _date_field(_("To"))

    def clean(self) -> None:
        start, end = self.cleaned_data.get("start"), self.cleaned_data.get("end")
        if start and end and end < start:
            self.add_error("end", _("The period ends before it starts."))


class ReasonForm(forms.Form):
    reason = forms.CharField(label=_("Reason (optional)"), required=False, max_length=200)


class WithdrawalForm(ReasonForm):
    since = forms.DateTimeField(
        label=_("Only votes since (optional)"),
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M"),
    )
    understood = forms.BooleanField(
        label=_("I understand that this cannot be undone"), label_suffix=""
    )

    def __init__(self, data: Any = None) -> None:
        super().__init__(data)
        now = date_format(timezone.localtime(), "j M, H:i")
        clock = {"zone": timezone.get_current_timezone_name(), "now": now}
        self.fields["since"].help_text = (
            _("In the site's time zone, %(zone)s, where it is now %(now)s.") % clock
        )

    def clean_since(self) -> datetime | None:
        since: datetime | None = self.cleaned_data["since"]
        if since and not MINYEAR < since.year < MAXYEAR:  # In UTC it could fall off the calendar.
            raise forms.ValidationError(_("Write the year in full, such as 2026."))
        return since


class NewClinicForm(forms.ModelForm):
    class Meta:
        model = Clinic
        fields = ["name", "region"]
        labels = LABELS
        help_texts = {"region": _("Surveillance adds up the clinics of one region.")}


class ClinicForm(VersionedForm, NewClinicForm):
    class Meta(NewClinicForm.Meta):
        fields = list(LABELS)

    def __init__(self, data: Any, clinic: Clinic) -> None:
        super().__init__(data, details(clinic), instance=clinic)


class WebhookForm(VersionedForm, forms.ModelForm):
    class Meta:
        model = Webhook
        fields = ["url"]
        widgets = {"url": forms.URLInput}

    def __init__(self, data: Any, webhook: Webhook | None) -> None:
        super().__init__(data, clinics.webhook_facts(webhook))
        self.fields["version"].widget.attrs["id"] = "id_webhook_version"  # Its page has two.


class DoubtsForm(forms.Form):
    """The choice for one cell that the page showed."""

    cell = forms.IntegerField(min_value=1, max_value=MAX_ID)
    choice = forms.ChoiceField(choices=[("confirm", ""), ("retire", "")], required=False)


DoubtsFormSet = forms.formset_factory(DoubtsForm, extra=0)


class SettingsForm(VersionedForm, forms.ModelForm):
    class Meta:
        model = SiteSettings
        fields = list(site_settings.LABELS)
        labels = site_settings.LABELS
        widgets = {"hybrid": forms.RadioSelect}

    def __init__(self, data: Any, site: SiteSettings) -> None:
        super().__init__(data, site_settings.facts_of(site), instance=site)

    def sections(self) -> list[tuple[object, list[forms.BoundField]]]:
        return [(title, [self[name] for name in names]) for title, names in site_settings.SECTIONS]
