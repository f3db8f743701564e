from copy import copy
from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from gameserver.accounts.models import Audience, Clinic, Duty, User
from gameserver.reports import clinics
from gameserver.reports.content.results import Outcome, Species
from gameserver.reports.models import Gametocytes, Report
from gameserver.reports.review import facts
from gameserver.reports.summaries.worklist import Entry, Show
from gameserver.rest.http import MAX_ID
from gameserver.saving.forms import LinesField, VersionedForm
from gameserver.slides.models import Slide

# Further ahead than this, the year was mistyped. A nearer time only earns a warning.
_LATEST = timedelta(days=366)
_EARLIEST_YEAR = 1900


def check_collection_time(time: datetime) -> None:
    if time.year < _EARLIEST_YEAR:
        raise ValidationError(_("Write the year in full, such as 2026."))
    if time > timezone.now() + _LATEST:
        raise ValidationError(_("The collection time is in the future. Check its year."))


class SlideForm(forms.ModelForm):
    class Meta:
        model = Slide
        fields = facts.DETAILS
        field_classes = {"notes": LinesField}
        widgets = {
            "collected_at": forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
            "red_cell_count": forms.NumberInput({"min": 0.3, "max": 10}),
            "white_cell_count": forms.NumberInput({"min": 0.1}),
            "age": forms.NumberInput({"min": 0, "max": 120}),
            "is_pregnant": forms.Select(
                choices=[("", "---------"), (True, _("Yes")), (False, _("No"))]
            ),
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
        collected.validators.append(check_collection_time)
        zone = timezone.get_current_timezone_name()
        collected.help_text = _("In the site's time zone, %(zone)s.") % {"zone": zone}


class EditSlideForm(VersionedForm, SlideForm):
    def __init__(self, data: Any, slide: Slide) -> None:
        # A copy, because validating writes the input into the instance.
        super().__init__(data, facts.of_details(slide), instance=copy(slide))

    def clean_collected_at(self) -> datetime | None:
        """A time that was only shown, to the minute, must not lose its seconds."""
        stored: datetime | None = self.initial["collected_at"]
        sent: datetime | None = self.cleaned_data["collected_at"]
        return stored if stored and stored.replace(second=0, microsecond=0) == sent else sent


class NewSlideForm(SlideForm):
    def __init__(
        self, clinics: QuerySet[Clinic] | None, data: Any = None, scanned: Any = None
    ) -> None:
        """Given `clinics`, it asks which of them the slide belongs to."""
        super().__init__(data)
        self.initial.update({name: (scanned or {}).get(name) for name in ("accession", "clinic")})
        self.fields["accession"].widget.attrs["autofocus"] = True
        if clinics is not None:
            self.fields["clinic"] = forms.ModelChoiceField(
                clinics, label=_("Clinic"), label_suffix=""
            )


class SearchForm(forms.Form):
    q = forms.CharField(required=False, max_length=64)
    show = forms.ChoiceField(choices=Show, required=False)
    clinic = forms.IntegerField(required=False, min_value=1, max_value=MAX_ID)


class SignatureForm(VersionedForm, forms.ModelForm):
    # What the signer saw. The page writes these itself, from the result that it shows.
    outcome = forms.ChoiceField(choices=Outcome, widget=forms.HiddenInput)
    confirmed = forms.IntegerField(widget=forms.HiddenInput)
    percent = forms.FloatField(widget=forms.HiddenInput, required=False)
    per_ul = forms.IntegerField(
        widget=forms.HiddenInput, required=False, min_value=0, max_value=MAX_ID
    )
    species = forms.MultipleChoiceField(
        label=_("Species, if you identified any"),
        choices=Species,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    gametocytes = forms.ChoiceField(
        label=_("Gametocytes"),
        choices=Gametocytes,
        required=False,
        widget=forms.RadioSelect,
    )

    name = forms.CharField(
        label=_("Your name"),
        max_length=150,
        required=False,
        help_text=_("Your account has only a nickname. Give the name that reports should carry."),
    )

    class Meta:
        model = Report
        fields = ["comment", "reason"]
        labels = {"comment": _("Comment"), "reason": _("Reason for the amendment")}
        help_texts = {"reason": ""}
        field_classes = {"comment": LinesField}
        widgets = {"comment": forms.Textarea({"rows": 3})}

    field_order = ["species", "gametocytes", "comment", "reason"]

    def __init__(self, data: Any, entry: Entry, signer: User) -> None:
        shown = facts.to_sign(entry.slide, entry.result, entry.report)
        super().__init__(data, shown, label_suffix="")
        if signer.get_full_name():
            del self.fields["name"]
        if not entry.report:
            del self.fields["reason"]
        if entry.result.outcome != Outcome.DETECTED:
            del self.fields["species"], self.fields["gametocytes"]

    def clean_gametocytes(self) -> str:
        return str(self.cleaned_data["gametocytes"] or Gametocytes.NOT_ASSESSED)


class InviteForm(forms.Form):
    email = forms.EmailField(label=_("Invite by e-mail address"), max_length=254)
    duty = forms.ChoiceField(label=_("Role"), choices=Duty, initial=Duty.SIGNER, required=False)

    def clean_duty(self) -> str:
        return str(self.cleaned_data["duty"] or Duty.SIGNER)


class DutyForm(VersionedForm):
    duty = forms.ChoiceField(label=_("Role"), choices=Duty, widget=forms.RadioSelect)


class _ColleaguesField(forms.ModelMultipleChoiceField):
    def label_from_instance(self, user: User) -> str:
        address = user.email or _("no e-mail address")
        return f"{user.staff_name} · {address}"


class ClinicForm(VersionedForm):
    name = forms.CharField(label=clinics.LABELS["name"], max_length=120, required=False)
    region = forms.CharField(label=clinics.LABELS["region"], max_length=120, required=False)
    audience = forms.ChoiceField(choices=Audience, widget=forms.RadioSelect)
    shares_cells = forms.BooleanField(required=False)
    mailed = _ColleaguesField(None, required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, data: Any, clinic: Clinic, user: User) -> None:
        super().__init__(data, clinics.own_choices(clinic), label_suffix="")
        for name in ("name", "region"):
            if not user.may_manage or (data is not None and name not in data):
                del self.fields[name]
        if "name" in self.fields:
            self.fields["name"].required = True
        mailed: Any = self.fields["mailed"]
        mailed.queryset = clinics.clinicians_of(clinic)

    def clean_mailed(self) -> list[int]:
        return [user.pk for user in self.cleaned_data["mailed"]]
