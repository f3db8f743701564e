from datetime import datetime, time
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from gameserver.game.courses import queries
from gameserver.game.models import Task, Team

_TARGETS: dict[Any, str] = {Task.RATING: "rating", Task.FRAMES: "frames", Task.RACE: "minutes"}


class AssignmentForm(forms.Form):
    """Of its three targets, the page shows only the one that the task needs."""

    task = forms.ChoiceField(
        label=_("What to do"), choices=Task.choices, widget=forms.RadioSelect, initial=Task.EXAM
    )
    question = forms.ChoiceField(label=_("Question"))
    rating = forms.IntegerField(
        label=_("Rating"),
        help_text=_("Everyone starts at 1500. It counts once it is no longer provisional."),
        min_value=500,
        max_value=3000,
        initial=1500,
        required=False,
    )
    frames = forms.IntegerField(
        label=_("Frames"), min_value=1, max_value=1000, initial=20, required=False
    )
    minutes = forms.IntegerField(
        label=_("Minutes"), min_value=1, max_value=15, initial=3, required=False
    )
    due = forms.DateField(
        label=_("Due date"),
        help_text=_("It closes at the end of that day."),
        widget=forms.DateInput({"type": "date"}),
        required=False,
    )

    def __init__(self, data: Any, team: Team) -> None:
        super().__init__(data)
        field: Any = self.fields["question"]
        field.choices = [(each.pk, each.short_title) for each in queries.questions_for(team)]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        task = given.get("task")
        target = _TARGETS.get(task)
        for name in filter(None, (target, None if task == Task.RACE else "due")):
            if given.get(name) is None and name not in self.errors:
                self.add_error(name, forms.Field.default_error_messages["required"])
        due = given.get("due") if task != Task.RACE else None
        if due and not 0 <= (due - timezone.localdate()).days <= 366:
            self.add_error("due", _("Choose a day within the coming year."))
            due = None
        return {
            "question": given.get("question"),
            "task": task,
            "target": given.get(target or ""),
            "due_at": due and timezone.make_aware(datetime.combine(due, time(23, 59, 59))),
        }
