"""Functions that `Site.call` runs inside a site, to give it people."""

from django.db import transaction
from django.utils import timezone

from gameserver.accounts.models import Clinic, Role, SiteSettings, User
from gameserver.accounts.tokens import issue_token
from gameserver.game.models import Player


@transaction.atomic
def add_people(players: int, hybrid: str = "off") -> dict[str, list[str]]:
    """Tokens for a clinician, an admin and simulated players who are past the gate.

    The check on players' pace is turned off.
    """
    SiteSettings.objects.update_or_create(
        pk=1, defaults={"min_seconds_per_frame": 0, "hybrid": hybrid}
    )
    clinic = Clinic.objects.create(name="Simulated clinic")
    people = {
        "clinician": [User(username="simulated-clinician", role=Role.CLINICIAN, clinic=clinic)],
        "admin": [User(username="simulated-admin", role=Role.ADMIN)],
        "players": [
            User(username=f"simulated-{number:04}", is_simulated=True) for number in range(players)
        ],
    }
    User.objects.bulk_create(user for users in people.values() for user in users)
    Player.objects.bulk_create(
        Player(user=user, qualified_at=timezone.now()) for user in people["players"]
    )
    return {
        role: [issue_token(user, "Simulation")[1] for user in users]
        for role, users in people.items()
    }
