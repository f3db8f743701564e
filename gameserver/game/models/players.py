from typing import TYPE_CHECKING

from django.db import models
from django.utils.translation import gettext_lazy as _

from fusion import live
from fusion.calibration import Calibration
from fusion.reliability import Crowd, Tally
from gameserver.accounts.models import Rule, User
from gameserver.game.fair_play.care import Doubt
from gameserver.questions.models import question_field
from gameserver.stored import StoredForm

if TYPE_CHECKING:
    from gameserver.game.models.frames import Frame

TALLY = StoredForm(Tally)
DOUBT = StoredForm(Doubt)
CROWD = StoredForm(Crowd)
CALIBRATION = StoredForm(Calibration)
# At a question with classes, these take the place of the tally, and of the crowd and calibration.
RECORD = StoredForm(live.Record)
CLASS_FIT = StoredForm(live.Question)


class Player(models.Model):
    """Whoever changes a player or one of their skills holds this row's lock."""

    user = models.OneToOneField(User, models.PROTECT, primary_key=True, related_name="player")
    frames_answered = models.PositiveIntegerField(default=0, help_text="In play, of any question.")
    is_suspended = models.BooleanField(default=False)
    is_rushing = models.BooleanField(default=False)


class Skill(models.Model):
    """Where a player stands at one question."""

    player = models.ForeignKey(Player, models.PROTECT, related_name="skills", db_index=False)
    question = question_field()
    qualified_at = models.DateTimeField(null=True, help_text="When they passed the gate.")
    last_dealt_at = models.DateTimeField(null=True, db_index=True)
    # How far along the panel of each label this player has been dealt, as a `Cell.shuffle`.
    panel_infected = models.FloatField(default=0)
    panel_healthy = models.FloatField(default=0)
    panel_library = models.UUIDField(
        null=True, help_text="The library's version that those are in."
    )
    needs_practice = models.BooleanField(default=False)
    returned_after = models.PositiveIntegerField(
        default=0, help_text="The frame after which they last came back from practice."
    )

    # Derived from their votes.
    controls_read = models.PositiveIntegerField(default=0)
    control_counts = models.JSONField(default=dict)
    doubt = models.JSONField(null=True, help_text="A `care.Doubt`, if real cells raise one.")
    consensus_counts = models.JSONField(null=True, help_text="Dawid-Skene's, under that rule.")
    sensitivity = models.FloatField(null=True)
    sensitivity_low = models.FloatField(null=True)
    sensitivity_high = models.FloatField(null=True)
    specificity = models.FloatField(null=True)
    specificity_low = models.FloatField(null=True)
    specificity_high = models.FloatField(null=True)
    is_informative = models.BooleanField(default=True)
    is_strong = models.BooleanField(default=False, help_text="They weigh the average or more.")
    # What a vote of theirs adds to a cell's log-likelihood ratio.
    weight_infected = models.FloatField(default=0)
    weight_healthy = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["player", "question"], name="one_skill")]

    @property
    def frames(self) -> "models.QuerySet[Frame]":
        return self.player.frames.filter(question=self.question_id)

    @property
    def tally(self) -> Tally:
        """Their record on controls."""
        return TALLY.load(self.control_counts)


class Measure(models.TextChoices):
    SUSPENDED = "suspended", _("Suspended")
    REINSTATED = "reinstated", _("Reinstated")
    WITHDRAWN = "withdrawn", _("Votes withdrawn")
    SENT_BACK = "sent_back", _("Sent back to practice")
    RETURNED = "returned", _("Back from practice")


class Sanction(models.Model):
    """A measure taken for fair play, or its lifting. Only appended."""

    player = models.ForeignKey(Player, models.PROTECT, related_name="sanctions")
    kind = models.CharField(max_length=10, choices=Measure)
    actor = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+", help_text="Empty if it was automatic."
    )
    reason = models.CharField(max_length=200, blank=True)
    at = models.DateTimeField(auto_now_add=True)
    first_frame = models.PositiveIntegerField(null=True, help_text="Of those withdrawn, by number.")
    last_frame = models.PositiveIntegerField(null=True)


class CrowdFit(models.Model):
    """What the controls say of the crowd as a whole. Appended as votes come in."""

    question = question_field()
    created_at = models.DateTimeField(auto_now_add=True)
    rule = models.CharField(max_length=16, choices=Rule, default=Rule.CALIBRATED)
    library_version = models.UUIDField()  # The question's `controls_version`.
    last_vote = models.BigIntegerField()
    crowd_values = models.JSONField()
    calibration_values = models.JSONField(null=True, help_text="Empty if it has classes.")

    @property
    def crowd(self) -> Crowd:
        return CROWD.load(self.crowd_values)

    @property
    def calibration(self) -> Calibration:
        return CALIBRATION.load(self.calibration_values or {})

    @property
    def of_classes(self) -> live.Question | None:
        return None if self.calibration_values else CLASS_FIT.load(self.crowd_values)
