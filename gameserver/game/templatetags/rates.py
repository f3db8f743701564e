from django import template
from django.utils.translation import gettext as _

register = template.Library()


@register.filter
def whole_percent(share: float | None) -> str:
    """Only a faultless rate reads as 100%. One that is not yet known reads as a dash."""
    if share is None:
        return "–"
    number = min(round(100 * share), 100 if share == 1 else 99)
    return _("%(number)d%%") % {"number": number}


@register.filter
def clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))
