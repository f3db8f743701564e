import re
from datetime import timedelta
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from gameserver.accounts.models import Clinic
from gameserver.reports.records import dhis2
from gameserver.reports.records.register import GROUPS
from gameserver.reports.records.returns import SPLITS, last_day_of
from gameserver.saving.forms import VersionedForm

_LONGEST = timedelta(days=366)
_KINDS = {"result": _("Result"), "species": _("Species"), **SPLITS, "rapid_test": _("Rapid test")}
_UID = "[A-Za-z][A-Za-z0-9]{10}"


class RegisterFilters(forms.Form):
    start = forms.DateField(label=_("From"), widget=forms.DateInput({"type": "date"}))
    end = forms.DateField(label=_("To"), widget=forms.DateInput({"type": "date"}))
    q = forms.CharField(label=_("Accession, patient or place"), required=False, max_length=64)

    def __init__(self, data: dict[str, str]) -> None:
        """With no dates it shows this month."""
        month = timezone.localdate().replace(day=1)
        days = {"start": month.isoformat(), "end": last_day_of(month).isoformat()}
        super().__init__(
            days | {name: each for name, each in data.items() if each}, label_suffix=""
        )
        for kind, label in _KINDS.items():
            choices = [("", _("Any")), *GROUPS[kind].items()]
            self.fields[kind] = forms.ChoiceField(label=label, choices=choices, required=False)

    def clean(self) -> None:
        start, end = self.cleaned_data.get("start"), self.cleaned_data.get("end")
        if start and end and not timedelta() <= end - start <= _LONGEST:
            self.add_error("end", _("Choose a day from the first one to a year after it."))

    @property
    def chosen(self) -> list[str]:
        """The filters in words, for the printed page."""
        named = ((kind, self.cleaned_data[kind]) for kind in _KINDS)
        words = [f"{_KINDS[kind]}: {GROUPS[kind][group]}" for kind, group in named if group]
        return words + [f"“{text}”" for text in [self.cleaned_data["q"]] if text]


class Dhis2Form(VersionedForm):
    def __init__(self, data: Any, clinic: Clinic) -> None:
        facts = dhis2.id_facts(clinic)
        super().__init__(data, facts, label_suffix="")
        for fact in facts:
            is_required = fact.name == "orgUnit"
            self.fields[fact.name] = forms.CharField(label=fact.label, required=is_required)

    def clean(self) -> None:
        used = set()
        for name, value in list(self.cleaned_data.items()):
            if name == "version" or not value:
                continue
            if not re.fullmatch(_UID if name in dhis2.headers() else rf"{_UID}(\.{_UID})?", value):
                self.add_error(name, _("An id is 11 letters and digits, and starts with a letter."))
            elif value in used:
                self.add_error(name, _("This id is used above. Each figure needs its own."))
            used.add(value)
