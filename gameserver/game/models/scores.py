"""What points, streaks and leaderboards are read from. All of it is derived from the votes."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from gameserver.game.models.frames import Frame
from gameserver.game.models.players import Player
from gameserver.game.models.teams import Team
from gameserver.questions.models import question_field


class Recount(models.Model):
    """Frames whose scores are owed, named outright or by the cells that they hold.

    The work is listed here rather than flagged on the frames, so that fusion never waits for it.
    """

    frames = models.JSONField(default=list)
    cells = models.JSONField(default=list)


class Counts(models.Model):
    """What the votes that stand come to."""

    frames = models.PositiveIntegerField(default=0)
    good_frames = models.PositiveIntegerField(default=0)
    perfect_frames = models.PositiveIntegerField(default=0)
    # The controls of each label, and on them the right answers less the wrong ones.
    infected_controls = models.PositiveIntegerField(default=0)
    infected_net = models.IntegerField(default=0)
    healthy_controls = models.PositiveIntegerField(default=0)
    healthy_net = models.IntegerField(default=0)
    # Slides' cells, drawn ones included.
    agreed = models.PositiveIntegerField(default=0)
    unsettled = models.PositiveIntegerField(default=0)
    # Real slides' settled cells. One called healthy is taken as cleared until it settles.
    found = models.PositiveIntegerField(default=0)
    missed = models.PositiveIntegerField(default=0)
    cleared = models.PositiveIntegerField(default=0)
    false_alarms = models.PositiveIntegerField(default=0)
    confirmed = models.PositiveIntegerField(default=0, help_text="Found, by a clinician's review.")

    class Meta:
        abstract = True

    @property
    def sensitivity(self) -> float | None:
        """On controls, where an abstention is half right."""
        return _rate(self.infected_net, self.infected_controls)

    @property
    def specificity(self) -> float | None:
        return _rate(self.healthy_net, self.healthy_controls)

    @property
    def skill(self) -> float:
        """Youden's J: 1 for a perfect reader, and 0 on average for any answers given blind."""
        if self.sensitivity is None or self.specificity is None:
            return 0
        return self.sensitivity + self.specificity - 1


COUNTS = [field.name for field in Counts._meta.fields]


def _rate(net: int, controls: int) -> float | None:
    return (controls + net) / (2 * controls) if controls else None


class FrameScore(Counts):
    frame = models.OneToOneField(Frame, models.CASCADE, primary_key=True, related_name="+")
    player = models.ForeignKey(Player, models.CASCADE, related_name="scores", db_index=False)
    question = question_field()
    number = models.PositiveIntegerField()
    date = models.DateField()
    own_points = models.IntegerField(
        null=True, help_text="On its question's own leaderboard. Empty if it pays to the site's."
    )

    class Meta:
        indexes = [
            models.Index(
                fields=["question", "player"],
                condition=models.Q(own_points__isnull=False),
                name="own_leaderboards",
            ),
            models.Index(fields=["player", "number"], name="scores_in_order"),
            models.Index(fields=["player", "date"], name="scores_by_date"),
        ]


class Day(Counts):
    """One player's frames of one date. A real cell pays to the day on which it was read."""

    player = models.ForeignKey(Player, models.CASCADE, related_name="days", db_index=False)
    date = models.DateField()
    last_frame = models.PositiveIntegerField(help_text="By number.")
    points = models.IntegerField(default=0)
    later_points = models.IntegerField(default=0, help_text="The part paid by slides' cells.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["player", "date"], name="one_row_a_day")]


class Period(models.TextChoices):
    DAY = "day", _("Today")
    WEEK = "week", _("This week")
    ALL = "all", _("All time")


class Standing(models.Model):
    """A player's total for one period, kept so that a leaderboard is the top of an index."""

    player = models.ForeignKey(Player, models.CASCADE, related_name="standings", db_index=False)
    period = models.CharField(max_length=4, choices=Period)
    start = models.DateField()
    points = models.BigIntegerField()
    frames = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["player", "period", "start"], name="one_standing")
        ]
        indexes = [models.Index(fields=["period", "start", "-points", "player"], name="ranking")]


class TeamStanding(models.Model):
    """The sum of a team's present members' standings, for a period that is still running."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="+", db_index=False)
    period = models.CharField(max_length=4, choices=Period)
    start = models.DateField()
    points = models.BigIntegerField()
    frames = models.PositiveIntegerField()
    members = models.PositiveIntegerField(help_text="Those who have played in the period.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "period"], name="one_team_standing")]
        indexes = [models.Index(fields=["period", "start", "-points", "team"], name="team_ranking")]
