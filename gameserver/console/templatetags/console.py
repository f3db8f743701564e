from django import template

from gameserver.console import figures

register = template.Library()
register.filter(figures.percent)
register.filter(figures.interval)
register.filter(figures.duration)


@register.simple_tag(takes_context=True)
def page_link(context: template.RequestContext, key: str, number: int) -> str:
    """Like `querystring`, for a page that may have two lists, each with a key of its own."""
    query = context.request.GET.copy()
    query[key or "page"] = str(number)
    return f"?{query.urlencode()}"
