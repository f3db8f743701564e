import math

from django import template

from gameserver.consensus.models import Consensus
from gameserver.game.templatetags.rates import whole_percent
from gameserver.projects.queries import decision_of
from gameserver.questions.models import Question

register = template.Library()


@register.filter
def chance(probability: float) -> str:
    """Rounded down, so that it never says more than is known."""
    return whole_percent(min(math.floor(100 * probability), 99) / 100)


@register.filter
def decision_version(found: Consensus, question: Question) -> str:
    return decision_of(found.cell, question).version


@register.filter
def tally(found: Consensus, question: Question) -> list[tuple[str, int]]:
    """The classes that got votes, with how many, the most first."""
    rows = [
        (choice.name, count)
        for choice, count in zip(question.choices, found.counts, strict=False)
        if count
    ]
    return sorted(rows, key=lambda row: -row[1])
