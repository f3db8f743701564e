from django import template

from gameserver.game.field_guide import ENTRIES, Entry

register = template.Library()


@register.inclusion_tag("game/guide_entries.html")
def field_guide() -> dict[str, list[Entry]]:
    """The whole guide, for its own page and for the dialog over every table."""
    return {
        "parasites": [entry for entry in ENTRIES if entry.infected],
        "look_alikes": [entry for entry in ENTRIES if not entry.infected],
    }
