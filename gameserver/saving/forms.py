from collections.abc import Callable
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from gameserver.refusal import Refused
from gameserver.saving import versions
from gameserver.saving.versions import Conflict, Fact


class VersionedForm(forms.Form):
    """Carries the version of what its page showed. Render it with `saving/conflict.html`."""

    version = forms.CharField(
        widget=forms.HiddenInput, required=False, max_length=versions.MAX_LENGTH
    )
    conflict: Conflict | None = None
    saved: Any = None  # What the action returned.

    def __init__(self, data: Any, facts: list[Fact], **options: Any) -> None:
        super().__init__(data, **options)
        self.initial.update({fact.name: fact.value for fact in facts})
        self.initial["version"] = versions.version_of(facts)

    def save_with(self, action: Callable[..., Any], *first: Any) -> bool:
        """Call the action with the `first` arguments and the input. True if it was saved."""
        if not self.is_valid():
            return False
        try:
            self.saved = action(*first, **self.cleaned_data)
        except Conflict as conflict:
            self._merge(conflict)
        except Refused as refusal:
            self.add_error(None, str(refusal))
        except ValidationError as error:
            self.add_error(None, error)
        else:
            return True
        return False

    def _merge(self, conflict: Conflict) -> None:
        """Keep what the author changed. Elsewhere take the new values, lest a save undo them."""
        sent = self.cleaned_data
        theirs = {
            fact.name: fact.value
            for fact in conflict.changes
            if versions.has_seen(sent["version"], fact.name, sent.get(fact.name))
        }
        self.conflict, self.data = conflict, sent | theirs | {"version": conflict.version}


class LinesField(forms.CharField):
    """A browser counts a line break as one character, and then sends it as two."""

    def to_python(self, value: Any) -> str | None:
        return super().to_python(value and value.replace("\r\n", "\n"))
