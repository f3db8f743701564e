import uuid

from django.db import models

from gameserver.accounts.models import User

THIN = "thin"
"""The built-in question on thin films. A route or a command that names no question means it."""

THICK = "thick"
"""The built-in question on the stained spots of thick films."""


class Project(models.Model):
    """One or more questions with an owner."""

    slug = models.SlugField(primary_key=True)
    title = models.CharField(max_length=100)
    owner = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="projects", help_text="Empty if built in."
    )


class Question(models.Model):
    """What is asked of one picture. It has its own pools, gate, skills, fits and models.

    Its label is True for yes, which the code calls "infected" after the first question.
    """

    slug = models.SlugField(primary_key=True)
    project = models.ForeignKey(Project, models.PROTECT, related_name="questions")
    title = models.CharField(max_length=200)
    gate_infected = models.PositiveSmallIntegerField()
    gate_healthy = models.PositiveSmallIntegerField()
    gate_mistakes = models.PositiveSmallIntegerField(help_text="The most that still pass.")
    controls_version = models.UUIDField(
        default=uuid.uuid4,
        help_text="Changes with its pools, unless cells only joined them: past answers then stand.",
    )

    @property
    def gate_cells(self) -> int:
        return self.gate_infected + self.gate_healthy


def question_field() -> "models.ForeignKey[Question, Question]":
    """Without a constraint, for which every frame would have to lock its question's one row."""
    return models.ForeignKey(
        Question,
        models.PROTECT,
        default=THIN,
        related_name="+",
        db_index=False,
        db_constraint=False,
    )
