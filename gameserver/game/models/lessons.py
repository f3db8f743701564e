"""What is known of teaching cells beyond their labels, and the puzzle of the day."""

from django.db import models

from gameserver.accounts.models import User
from gameserver.cells.models import Cell
from gameserver.game.models.frames import Frame
from gameserver.game.models.players import Player, Skill
from gameserver.questions.models import question_field


class Lesson(models.Model):
    """Made when a teaching cell is first rated or noted."""

    cell = models.OneToOneField(Cell, models.CASCADE, primary_key=True, related_name="lesson")
    rating = models.FloatField(null=True)
    deviation = models.FloatField(null=True)
    look_alike = models.CharField(max_length=20, blank=True, help_text="A kind of the field guide.")
    note = models.CharField(max_length=300, blank=True)
    noted_by = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+", help_text="Empty if it was drawn so."
    )


class Nominee(models.Model):
    """A control that looks hard. It is dealt as a filler until players have given their opinion."""

    cell = models.OneToOneField(Cell, models.CASCADE, primary_key=True, related_name="nominee")
    is_open = models.BooleanField(default=True, db_index=True)


class Opinion(models.Model):
    """A player's first answer on a nominee. It says nothing of their skill, so it is not a vote."""

    cell = models.ForeignKey(Cell, models.CASCADE, related_name="+", db_index=False)
    player = models.ForeignKey(Player, models.CASCADE, related_name="+", db_index=False)
    frame = models.ForeignKey(Frame, models.CASCADE, related_name="+", db_index=False)
    answer = models.CharField(max_length=12)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cell", "player"], name="one_opinion")]


class RatingStep(models.Model):
    """A player's rating after one frame of practice."""

    skill = models.ForeignKey(Skill, models.CASCADE, related_name="ratings")
    at = models.DateTimeField()
    value = models.FloatField()
    deviation = models.FloatField()


class Puzzle(models.Model):
    question = question_field()
    date = models.DateField()
    layout = models.JSONField(help_text="As a frame's.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["question", "date"], name="one_puzzle_a_day")
        ]


class Solution(models.Model):
    """A signed-in player's one attempt. A visitor's is kept in their session."""

    puzzle = models.ForeignKey(Puzzle, models.CASCADE, related_name="solutions", db_index=False)
    player = models.ForeignKey(Player, models.CASCADE, related_name="solutions")
    answers = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["puzzle", "player"], name="one_attempt")]
