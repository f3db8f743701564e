from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from gameserver.projects import queries
from gameserver.questions.models import MOST_CLASSES, Access, Choice, Project
from gameserver.saving.forms import VersionedForm
from gameserver.saving.versions import Conflict

LENGTHS = {"title": 100, "description": 500, "question": 200, "name": 40, "guidance": 200}
GATE_LENGTHS: dict[str, Any] = {"min_value": 4, "max_value": 300}
PASS_MARKS: dict[str, Any] = {"min_value": 50, "max_value": 100}


class ClassesWidget(forms.Widget):
    """A row for each class. `projects/parts/classes.html` draws it."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        if name in data:  # Kept over a conflict.
            return data[name]
        rows = zip(data.getlist("class_name"), data.getlist("class_guidance"), strict=False)
        return [
            Choice(*(" ".join(text.split()) for text in row))
            for row in rows
            if "".join(row).strip()
        ]


class ClassesField(forms.Field):
    widget = ClassesWidget

    def validate(self, value: Any) -> None:
        if not isinstance(value, list):
            raise forms.ValidationError(self.error_messages["required"])
        for name, guidance in value:
            forms.CharField(max_length=LENGTHS["name"], required=False).clean(name)
            forms.CharField(max_length=LENGTHS["guidance"], required=False).clean(guidance)


class NewProjectForm(VersionedForm):
    title = forms.CharField(label=_("Title"), max_length=LENGTHS["title"])
    description = forms.CharField(
        label=_("Description"),
        max_length=LENGTHS["description"],
        required=False,
        help_text=_("Optional. Tell players what their answers are for."),
    )
    question = forms.CharField(
        label=_("Question"),
        max_length=LENGTHS["question"],
        help_text=_(
            "What players are asked of each picture, such as “Which kind of cell is this?”"
        ),
    )
    classes = ClassesField(label=_("Classes"))
    may_turn = forms.BooleanField(
        label=_("Pictures may be turned and mirrored"),
        required=False,
        help_text=_(
            "This makes examples harder to learn by heart. Leave it off if up and down matter."
        ),
    )

    @property
    def class_rows(self) -> list[Choice]:
        given = self["classes"].value()
        rows = list(given) if isinstance(given, list) else []
        return rows + [Choice("", "")] * (MOST_CLASSES - len(rows))


class SettingsForm(NewProjectForm):
    gate_length = forms.IntegerField(
        label=_("Pictures in the training game"),
        help_text=_("A player must pass it before their answers count."),
        **GATE_LENGTHS,
    )
    pass_mark = forms.IntegerField(
        label=_("Pass mark"),
        help_text=_("In percent. Set it below what you get yourself in the preview."),
        **PASS_MARKS,
    )
    access = forms.ChoiceField(
        label=_("Who can play"), choices=Access.choices, widget=forms.RadioSelect
    )
    team = forms.TypedChoiceField(label=_("Team"), coerce=int, empty_value=None, required=False)

    def __init__(self, data: Any, project: Project) -> None:
        super().__init__(data, queries.facts_of(project))
        self._classes = self.initial["classes"] = project.questions.get().choices
        field: Any = self.fields["team"]
        field.choices = [("", "—"), *queries.teams_for(project).values_list("pk", "name")]

    def _merge(self, conflict: Conflict) -> None:
        """The classes' fact is their wording, which the form's rows cannot be filled from."""
        sent = self.cleaned_data["classes"]
        self.cleaned_data["classes"] = queries.in_words(sent)
        super()._merge(conflict)
        is_theirs = self.data["classes"] != queries.in_words(sent)
        self.data = {**self.data, "classes": self._classes if is_theirs else sent}
