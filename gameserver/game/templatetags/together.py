from typing import Any

from django import template

from gameserver.game.rewards import summary

register = template.Library()


@register.inclusion_tag("game/together.html")
def together() -> dict[str, Any]:
    return {"site": summary.together()}
