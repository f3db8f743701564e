import secrets

from django.db import models
from django.db.models.functions import Lower

from gameserver.game.models.players import Player


def new_code() -> str:
    return secrets.token_urlsafe(12)


class Team(models.Model):
    name = models.CharField(max_length=40)
    leader = models.ForeignKey(Player, models.PROTECT, related_name="teams_led")
    members = models.ManyToManyField(Player, related_name="teams", help_text="The leader too.")
    code = models.CharField(
        max_length=16, unique=True, default=new_code, help_text="The secret in its joining link."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(Lower("name"), name="team_name_unique_in_any_case")]
