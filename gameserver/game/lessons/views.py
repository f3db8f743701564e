from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_safe

from gameserver.accounts.access import SignedIn, open_to, user_of
from gameserver.cells.models import Cell
from gameserver.game.lessons import notes
from gameserver.questions.models import THIN
from gameserver.saving.forms import VersionedForm

_PAGE = 48


class NoteForm(VersionedForm):
    look_alike = forms.ChoiceField(
        label=gettext_lazy("What it shows"),
        required=False,
        help_text=gettext_lazy("Players are told this as a fact, so name it only if you are sure."),
    )
    note = forms.CharField(
        label=gettext_lazy("Note"),
        required=False,
        max_length=300,
        help_text=gettext_lazy("How to tell. Players see it as you write it, in any language."),
    )

    def __init__(self, data: Any, cell: Cell) -> None:
        super().__init__(data, notes.facts_of(cell))
        field: Any = self.fields["look_alike"]
        field.choices = [("", "—"), *notes.names_for(cell).items()]
        if len(field.choices) == 1:
            del self.fields["look_alike"]


@open_to(SignedIn)
@require_safe
def lessons(request: HttpRequest, slug: str = THIN) -> HttpResponse:
    """The cells that players find hardest come first."""
    question = get_object_or_404(notes.questions_for(request.user), pk=slug)
    cells = notes.cells_for(request.user).filter(question=question).select_related("lesson")
    ranked = cells.order_by(F("lesson__rating").desc(nulls_last=True), "pool", "pk")
    page, names = Paginator(ranked, _PAGE).get_page(request.GET.get("page")), question.label_names
    rows = [(cell, names[cell.reference or 0]) for cell in page]
    return render(request, "game/lessons.html", {"question": question, "page": page, "rows": rows})


@open_to(SignedIn)
def lesson(request: HttpRequest, id: int) -> HttpResponse:
    cell = get_object_or_404(notes.cells_for(request.user), pk=id)
    form = NoteForm(request.POST if request.method == "POST" else None, cell)
    if form.save_with(notes.write_note, user_of(request), cell):
        messages.success(request, _("Saved."))
        return redirect(reverse("lessons", args=[cell.question_id]))
    context = {"cell": cell, "name": cell.question.label_names[cell.reference or 0], "form": form}
    return render(request, "game/lesson.html", context)
