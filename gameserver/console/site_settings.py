"""Changing the site's settings."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils.translation import gettext_lazy as _

from gameserver.accounts import audit
from gameserver.accounts.models import SiteSettings, User
from gameserver.diagnosis.actions import recheck_slides

SECTIONS = [
    (
        _("Fusing votes"),
        {
            "rule": _("Rule"),
            "sure": _("Sure enough at"),
            "min_votes": _("Fewest votes on a cell"),
            "vote_cap": _("Most votes on a cell"),
        },
    ),
    (
        _("The game"),
        {
            "control_share": _("Control share"),
            "min_seconds_per_frame": _("Fewest seconds for a frame"),
        },
    ),
    (_("The machine"), {"hybrid": _("The machine's part"), "audit_share": _("Audit share")}),
    (
        _("Results"),
        {
            "severe_percent": _("Severe from (%)"),
            "min_cells": _("Cells for a count"),
            "deadline_minutes": _("Deadline (minutes)"),
            "urgent_deadline_minutes": _("Urgent deadline (minutes)"),
        },
    ),
]
LABELS = {name: label for _title, labels in SECTIONS for name, label in labels.items()}


@transaction.atomic
def change_settings(actor: User, values: Mapping[str, Any]) -> SiteSettings:
    """Apply checked values to the site, and to the slides that are still being read."""
    site = SiteSettings.objects.select_for_update().get_or_create(pk=1)[0]
    changes = {
        name: [getattr(site, name), value]
        for name, value in values.items()
        if value != getattr(site, name)
    }
    if changes:
        for name in changes:
            setattr(site, name, values[name])
        site.save(update_fields=list(changes))
        audit.record(actor, "settings.changed", site, **changes)
        recheck_slides()
    return site
