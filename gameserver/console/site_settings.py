"""Changing the site's settings."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from gameserver.accounts import audit
from gameserver.accounts.models import SiteSettings, User
from gameserver.diagnosis.actions import recheck_slides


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
