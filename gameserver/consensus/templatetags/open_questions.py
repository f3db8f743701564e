from typing import Any

from django import template
from django.contrib.auth.models import AnonymousUser

from gameserver.accounts.models import User
from gameserver.consensus import queries

register = template.Library()


@register.inclusion_tag("game/open_questions.html")
def open_questions(user: User | AnonymousUser) -> dict[str, Any]:
    """Those that need votes come first."""
    rows = [
        (question, queries.progress_of(question.pk)) for question in queries.open_questions(user)
    ]
    return {"rows": sorted(rows, key=lambda row: not row[1].waiting), "user": user}
