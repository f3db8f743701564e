from datetime import date
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from gameserver.accounts.models import Clinic, User
from gameserver.reports import clinics
from gameserver.reports.content import wording
from gameserver.reports.content.results import Species
from gameserver.reports.models import BlindBoard, Recheck, Report
from gameserver.reports.quality import answers, panels, rechecks
from gameserver.saving.forms import VersionedForm

_REPORTS_OFFERED = 300


class _Named:
    def label_from_instance(self, user: User) -> str:
        return user.staff_name


class _ReaderField(_Named, forms.ModelChoiceField):
    pass


class _ReadersField(_Named, forms.ModelMultipleChoiceField):
    pass


class _ReportsField(forms.ModelMultipleChoiceField):
    def label_from_instance(self, report: Report) -> str:
        result = report.findings.result
        count = wording.figures(result).get("per_ul")
        found = ", ".join(report.species_names) or result.label
        return " · ".join(filter(None, [report.slide.accession, found, count and f"{count}/µL"]))


class SendForm(VersionedForm):
    reader = _ReaderField(None, label=_("Reader"), empty_label=None)

    def __init__(self, data: Any, readers: QuerySet[User]) -> None:
        super().__init__(data, [], label_suffix="")
        del self.fields["version"]
        field: Any = self.fields["reader"]
        field.queryset = readers


class MarksForm(forms.Form):
    marks = forms.TypedMultipleChoiceField(coerce=int, required=False)
    shown = forms.TypedChoiceField(coerce=int)

    def __init__(self, data: Any, board: BlindBoard, step: int) -> None:
        super().__init__(data)
        fields: Any = self.fields
        fields["marks"].choices = [(place, place) for place in range(len(board.cells))]
        ends = [*range(step, len(board.cells), step), len(board.cells)]
        fields["shown"].choices = [(end, end) for end in ends]


class CommitForm(VersionedForm):
    species = forms.MultipleChoiceField(
        label=_("Species, if you identified any"),
        choices=Species,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, data: Any, recheck: Recheck) -> None:
        super().__init__(data, [rechecks.count_fact(recheck)], label_suffix="")
        if not answers.of_recheck(recheck).is_positive:
            del self.fields["species"]


class PanelForm(VersionedForm):
    name = forms.CharField(label=_("Name"), max_length=80)
    due_on = forms.DateField(label=_("Due on"), widget=forms.DateInput({"type": "date"}))
    readers = _ReadersField(None, label=_("Readers"), widget=forms.CheckboxSelectMultiple)
    reports = _ReportsField(None, label=_("Slides"), widget=forms.CheckboxSelectMultiple)

    def __init__(self, data: Any, clinic: Clinic, maker: User) -> None:
        super().__init__(data, [], label_suffix="")
        del self.fields["version"]
        fields: Any = self.fields
        fields["readers"].queryset = clinics.clinicians_of(clinic).exclude(pk=maker.pk)
        fields["reports"].queryset = usable = panels.usable_reports(maker, clinic)
        fields["reports"].widget.choices = [
            (each.pk, fields["reports"].label_from_instance(each))
            for each in usable[:_REPORTS_OFFERED]
        ]

    def clean_due_on(self) -> date:
        day: date = self.cleaned_data["due_on"]
        if day < timezone.localdate():
            raise ValidationError(_("This day has passed."))
        return day

    def clean_reports(self) -> list[Report]:
        reports = list(self.cleaned_data["reports"])
        if len(reports) > panels.MOST_SLIDES:
            message = _("A panel holds at most %(most)s slides.")
            raise ValidationError(message % {"most": panels.MOST_SLIDES})
        return reports
