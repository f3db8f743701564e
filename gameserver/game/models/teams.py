from django.db import models
from django.utils.translation import gettext_lazy as _

from gameserver.game.models.players import Player
from gameserver.questions.models import Project, new_code, question_field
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


class RealName(models.Model):
    """What a member has told one team's leader. It goes when they leave."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="real_names", db_index=False)
    player = models.ForeignKey(Player, models.CASCADE, related_name="real_names")
    name = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "player"], name="one_real_name")]


class Task(models.TextChoices):
    EXAM = "exam", _("Exam")
    ADVANCED = "advanced", _("Advanced exam")
    RATING = "rating", _("Reach a rating")
    FRAMES = "frames", _("Play or practise some frames")
    RACE = "race", _("Class race")


class Assignment(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="assignments")
    question = question_field()
    task = models.CharField(max_length=8, choices=Task)
    target = models.PositiveSmallIntegerField(null=True, help_text="A rating, frames or minutes.")
    paper = models.JSONField(default=list, help_text="The cells that everyone gets, as an exam's.")
    starts_at = models.DateTimeField(null=True, help_text="Empty until a race is started.")
    due_at = models.DateTimeField(null=True)
