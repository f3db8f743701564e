from django.db import models

from gameserver.game.models.players import Player
from gameserver.questions.models import Project, new_code
from gameserver.sql.keys import Keyed, KeyField, NamesakeField


class Team(Keyed):
    name = models.CharField(max_length=40)
    name_key = KeyField(of=["name"])
    namesake = NamesakeField()
    leader = models.ForeignKey(Player, models.PROTECT, related_name="teams_led")
    members = models.ManyToManyField(Player, related_name="teams", help_text="The leader too.")
    removed = models.ManyToManyField(
        Player,
        related_name="removed_from",
        help_text="They cannot join until the leader allows it.",
    )
    code = models.CharField(
        max_length=16, unique=True, default=new_code, help_text="The secret in its joining link."
    )
    projects = models.ManyToManyField(Project, related_name="teams", help_text="Open to it.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["name_key", "namesake"], name="one_team_per_name")
        ]
