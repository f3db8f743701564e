"""What is played on teaching cells alone: the gate, practice and the exam."""

from django.db import models
from django.db.models import Q

from gameserver.cells.models import Cell
from gameserver.game.models.players import Skill
from gameserver.game.models.teams import Assignment


class Outcome(models.TextChoices):
    PLAYING = "playing"
    PASSED = "passed"
    FAILED = "failed"
    ABANDONED = "abandoned"


class GateAttempt(models.Model):
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="attempts")
    started_at = models.DateTimeField(auto_now_add=True)
    cells = models.JSONField(help_text="The draw, as [cell id, label] in the order dealt.")
    dealt = models.PositiveSmallIntegerField(default=0)
    seen = models.PositiveSmallIntegerField(default=0)
    mistakes = models.JSONField(default=list, help_text="Each as [frame key, place, label].")
    outcome = models.CharField(max_length=9, choices=Outcome, default=Outcome.PLAYING)
    most_mistakes = models.PositiveSmallIntegerField(
        null=True, help_text="The gate's rule as it began, since an owner can change it."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["skill"], condition=Q(outcome=Outcome.PLAYING), name="one_gate_at_a_time"
            )
        ]

    @property
    def allowed(self) -> int:
        return (
            self.skill.question.gate_mistakes if self.most_mistakes is None else self.most_mistakes
        )


class PracticeRecord(models.Model):
    """All of a player's practice at a question, added up. "Healthy" is label 0."""

    skill = models.OneToOneField(Skill, models.CASCADE, primary_key=True, related_name="practice")
    frames = models.PositiveIntegerField(default=0)
    infected = models.PositiveIntegerField(default=0)
    found = models.PositiveIntegerField(default=0)
    healthy = models.PositiveIntegerField(default=0)
    cleared = models.PositiveIntegerField(default=0)

    @property
    def cells(self) -> int:
        return self.infected + self.healthy

    @property
    def accuracy(self) -> float | None:
        return (self.found + self.cleared) / self.cells if self.cells else None

    @property
    def sensitivity(self) -> float | None:
        return self.found / self.infected if self.infected else None

    @property
    def specificity(self) -> float | None:
        return self.cleared / self.healthy if self.healthy else None


class MissedCell(models.Model):
    """A cell misread in practice, which comes round again until it is learnt."""

    skill = models.ForeignKey(Skill, models.CASCADE, related_name="missed", db_index=False)
    cell = models.ForeignKey(Cell, models.CASCADE, related_name="+")
    due = models.PositiveIntegerField(help_text="After this many frames of practice.")
    passes = models.PositiveSmallIntegerField(default=0, help_text="Right answers since the miss.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["skill", "cell"], name="missed_once")]


class Level(models.TextChoices):
    BASIC = "basic"
    ADVANCED = "advanced"
    RACE = "race"


class Exam(models.Model):
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="exams")
    level = models.CharField(max_length=8, choices=Level, default=Level.BASIC)
    assignment = models.ForeignKey(Assignment, models.SET_NULL, null=True, related_name="exams")
    started_at = models.DateTimeField()
    ends_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True, help_text="Empty until every frame is banked.")
    heard_at = models.DateTimeField(null=True, help_text="The server's clock at its last request.")
    cells = models.JSONField(help_text="The draw, as [cell id, label] in the order dealt.")
    dealt = models.PositiveSmallIntegerField(default=0)
    seen = models.PositiveSmallIntegerField(default=0)
    mistakes = models.JSONField(default=list, help_text="Each as [frame key, place, label].")
    late = models.PositiveSmallIntegerField(
        default=0, help_text="Cells that count on the device's word that they were read in time."
    )
    # Out of all its cells, so that one left unread counts as misread.
    sensitivity = models.FloatField(default=0)
    specificity = models.FloatField(default=0)
    score = models.FloatField(default=0, help_text="Their mean or, with classes, the share right.")
    passed = models.BooleanField(default=False)
