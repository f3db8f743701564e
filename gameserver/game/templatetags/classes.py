from typing import Any

from django import template
from django.urls import reverse

from gameserver.accounts.models import SiteSettings
from gameserver.cells.models import Pool
from gameserver.cells.shelves import Shelves
from gameserver.questions.models import THICK, Question

register = template.Library()

_KEYS = "1234567890-="
_EXAMPLES = 4  # Of each class, in the guide.


@register.filter
def class_key(label: int) -> str:
    return _KEYS[label]


@register.filter
def for_script(question: Question) -> dict[str, Any]:
    return {
        "slug": question.pk,
        "names": question.label_names,
        "hasClasses": bool(question.classes),
    }


@register.filter
def label_name(question: Question, label: int) -> str:
    return question.label_names[label]


@register.filter
def play_page(question: Question) -> str:
    if question.classes:
        return reverse("question-play", args=[question.pk])
    return reverse("hunt" if question.pk == THICK else "play")


@register.inclusion_tag("game/class_guide.html")
def class_guide(question: Question) -> dict[str, Any]:
    shelves = Shelves.of(SiteSettings.current(), question.pk)
    counts = [min(len(shelves[Pool.TEACHING, label]), _EXAMPLES) for label in shelves.labels]
    return {"question": question, "entries": zip(question.choices, map(range, counts), strict=True)}
