from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from gameserver.accounts.models import Audience, Clinic, User
from gameserver.reports import clinics
from gameserver.reports.models import Gametocytes, Report
from gameserver.reports.results import Outcome, Result, Species
from gameserver.reports.worklist import Show
from gameserver.rest.http import MAX_ID
from gameserver.slides.models import Slide

# A clinic's clock may be in a time zone ahead of the site's.
_CLOCK_ALLOWANCE = timedelta(days=1)
_EARLIEST_YEAR = 1900


def check_collection_time(time: datetime) -> None:
    if time.year < _EARLIEST_YEAR:
        raise ValidationError(_("Write the year in full, such as 2026."))
    if time > timezone.now() + _CLOCK_ALLOWANCE:
        raise ValidationError(_("The collection time is in the future."))


class SlideForm(forms.ModelForm):
    class Meta:
        model = Slide
        fields = [
            *("accession", "patient_reference", "collected_at"),
            *("red_cell_count", "stain", "notes", "is_urgent"),
        ]
        widgets = {
            "collected_at": forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
            "red_cell_count": forms.NumberInput({"min": 0.3, "max": 10}),
            "notes": forms.Textarea({"rows": 2}),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        self.fields["patient_reference"].help_text = _(
            "Optional. Slides with the same reference are plotted together."
        )
        self.fields["accession"].help_text = _("The laboratory's number for the specimen.")
        collected = self.fields["collected_at"]
        if time := self.initial.get("collected_at"):
            self.initial["collected_at"] = time.replace(second=0, microsecond=0)  # As it is shown.
        collected.validators.append(check_collection_time)
        zone = timezone.get_current_timezone_name()
        collected.help_text = _("In the site's time zone, %(zone)s.") % {"zone": zone}


class NewSlideForm(SlideForm):
    def __init__(self, clinics: QuerySet[Clinic] | None) -> None:
        """Given `clinics`, it asks which of them the slide belongs to."""
        super().__init__()
        self.fields["accession"].widget.attrs["autofocus"] = True
        if clinics is not None:
            self.fields["clinic"] = forms.ModelChoiceField(
                clinics, label=_("Clinic"), label_suffix=""
            )


class SearchForm(forms.Form):
    q = forms.CharField(required=False, max_length=64)
    show = forms.ChoiceField(choices=Show, required=False)
    clinic = forms.IntegerField(required=False, min_value=1, max_value=MAX_ID)


class SignatureForm(forms.ModelForm):
    # What the signer saw. The page writes these itself, from the result that it shows.
    outcome = forms.ChoiceField(choices=Outcome, widget=forms.HiddenInput)
    confirmed = forms.IntegerField(widget=forms.HiddenInput)
    percent = forms.FloatField(widget=forms.HiddenInput, required=False)
    species = forms.MultipleChoiceField(
        label=_("Species, if you identified any"),
        choices=Species,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    gametocytes = forms.ChoiceField(
        label=_("Gametocytes"),
        choices=Gametocytes,
        initial=Gametocytes.NOT_ASSESSED,
        required=False,
        widget=forms.RadioSelect,
    )

    class Meta:
        model = Report
        fields = ["comment", "reason"]
        labels = {"comment": _("Comment"), "reason": _("Reason for the amendment")}
        help_texts = {"reason": ""}
        widgets = {"comment": forms.Textarea({"rows": 3})}

    field_order = ["species", "gametocytes", "comment", "reason"]

    def __init__(self, data: Any, *, previous: Report | None, result: Result) -> None:
        """An amendment starts from what the `previous` version said."""
        kept = ("species", "gametocytes", "comment") if previous else ()
        initial = {name: getattr(previous, name) for name in kept}
        super().__init__(data, initial=initial, label_suffix="")
        if not previous:
            del self.fields["reason"]
        if result.outcome != Outcome.DETECTED:
            del self.fields["species"], self.fields["gametocytes"]

    def clean_gametocytes(self) -> str:
        return str(self.cleaned_data["gametocytes"] or Gametocytes.NOT_ASSESSED)


class _ColleaguesField(forms.ModelMultipleChoiceField):
    def label_from_instance(self, user: User) -> str:
        return f"{user.get_full_name() or user.nickname} · {user.email or _('no e-mail address')}"


class ClinicForm(forms.Form):
    audience = forms.ChoiceField(choices=Audience, widget=forms.RadioSelect)
    shares_cells = forms.BooleanField(required=False)
    mailed = _ColleaguesField(None, required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, data: Any, clinic: Clinic) -> None:
        initial = {
            "audience": clinic.audience,
            "shares_cells": clinic.shares_cells,
            "mailed": list(clinics.mailed_clinicians(clinic)),
        }
        super().__init__(data, initial=initial)
        mailed: Any = self.fields["mailed"]
        mailed.queryset = clinics.clinicians_of(clinic)
