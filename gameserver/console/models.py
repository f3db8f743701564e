from django.db import models

from gameserver.console.crowd.control_accuracy import ControlScores
from gameserver.shares import Confusion
from gameserver.stored import StoredForm

CONTROL_SCORES = StoredForm(ControlScores)
CONFUSION = StoredForm(Confusion)


class Assessment(models.Model):
    """How well the crowd reads, worked out by a worker so that no page has to. Derived; one row."""

    made_at = models.DateTimeField()
    keep_until = models.DateTimeField(help_text="It is not worked out again sooner than this.")
    basis = models.JSONField(help_text="The latest vote, label and so on that it has seen.")
    is_real = models.BooleanField(help_text="False if it rests on drawn cells or simulated votes.")
    votes = models.PositiveIntegerField(help_text="On controls.")
    control_values = models.JSONField()
    review_values = models.JSONField()

    @property
    def controls(self) -> ControlScores:
        return CONTROL_SCORES.load(self.control_values)

    @property
    def reviews(self) -> Confusion:
        return CONFUSION.load(self.review_values)
