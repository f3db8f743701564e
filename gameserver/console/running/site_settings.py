"""Changing the site's settings."""

from collections.abc import Collection
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from gameserver.accounts import audit
from gameserver.accounts.models import SiteSettings, User
from gameserver.consensus.actions import recount_piles
from gameserver.diagnosis.actions import recheck_slides
from gameserver.saving import versions
from gameserver.saving.versions import Fact, fields_of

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

_IN_ORDER = {
    ("min_votes", "vote_cap"): _("The fewest votes on a cell cannot be more than the most."),
    ("urgent_deadline_minutes", "deadline_minutes"): _(
        "The urgent deadline cannot be later than the routine one."
    ),
}


def facts_of(site: SiteSettings) -> list[Fact]:
    return fields_of(site, LABELS, **LABELS)


@transaction.atomic
def change_settings(actor: User, version: str = "", **values: Any) -> SiteSettings:
    """Apply values, each already checked alone, to the site and to the slides being read."""
    site = SiteSettings.objects.select_for_update().get_or_create(pk=1)[0]
    versions.check(version, facts_of(site), values)
    changes = {
        name: [getattr(site, name), value]
        for name, value in values.items()
        if value != getattr(site, name)
    }
    if changes:
        for name in changes:
            setattr(site, name, values[name])
        _check_order(site, changes)
        site.save(update_fields=list(changes))
        audit.record(actor, "settings.changed", site, **changes)
        recheck_slides()
        recount_piles()
    return site


def _check_order(site: SiteSettings, changed: Collection[str]) -> None:
    """Checks only the changed settings, so a pair already out of order blocks no other change."""
    errors = {
        name: message
        for (low, high), message in _IN_ORDER.items()
        for name in (low, high)
        if name in changed and getattr(site, low) > getattr(site, high)
    }
    if errors:
        raise ValidationError(errors)
