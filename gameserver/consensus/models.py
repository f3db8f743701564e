import numpy as np
from django.db import models
from django.utils.translation import gettext_lazy as _

from gameserver.cells.models import Cell
from gameserver.game.models import CrowdFit
from gameserver.questions.models import Question


class Pile(models.Model):
    """All the pictures that one question is asked of. They are fused together, as a slide's are."""

    question = models.OneToOneField(Question, models.PROTECT, related_name="pile")
    fit = models.ForeignKey(
        CrowdFit, models.PROTECT, null=True, related_name="+", help_text="That gave its shares."
    )
    shares = models.JSONField(null=True, help_text="Of each class, which are its pictures' prior.")
    shares_from = models.PositiveIntegerField(default=0, help_text="The votes that gave them.")
    votes = models.PositiveIntegerField(default=0)
    recount_after = models.BigIntegerField(
        null=True, help_text="The cell that a recount has reached."
    )

    @property
    def batch(self) -> int:
        """Its cells' `batch`. The positive numbers are slides'."""
        return -self.pk


class Status(models.TextChoices):
    WAITING = "waiting", _("Waiting for votes")
    SURE = "sure", _("Settled by players")
    UNSURE = "unsure", _("Unsure")
    DECIDED = "decided", _("Decided by a person")


SETTLED = (Status.SURE, Status.DECIDED)
"""The statuses whose label can be relied on."""


class Consensus(models.Model):
    """Where one picture of a pile stands. Derived from its votes and its reference label."""

    cell = models.OneToOneField(Cell, models.PROTECT, primary_key=True, related_name="consensus")
    pile = models.ForeignKey(Pile, models.PROTECT, related_name="pictures", db_index=False)
    status = models.CharField(max_length=8, choices=Status, default=Status.WAITING)
    label = models.PositiveSmallIntegerField(null=True, help_text="Empty while nothing is known.")
    confidence = models.FloatField(null=True, help_text="The largest of the probabilities.")
    probabilities = models.JSONField(null=True, help_text="Of each class, from the votes alone.")
    votes = models.PositiveSmallIntegerField(default=0, help_text="Abstentions included.")
    counts = models.JSONField(default=list, help_text="The votes for each class.")

    class Meta:
        indexes = [
            models.Index(fields=["pile", "status"], name="pictures_by_status"),
            models.Index(fields=["pile", "cell"], name="pictures_in_order"),
        ]

    @property
    def guess(self) -> int | None:
        """The crowd's, whatever a person has decided."""
        return int(np.argmax(self.probabilities)) if self.probabilities else None
