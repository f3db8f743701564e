import uuid
from enum import IntEnum
from typing import NamedTuple

from django.db import models
from django.db.models import Q

from fusion.calibration import Calibration
from fusion.reliability import Crowd, Tally
from gameserver.accounts.models import Rule, User
from gameserver.cells.models import Cell


class Player(models.Model):
    user = models.OneToOneField(User, models.PROTECT, primary_key=True, related_name="player")
    qualified_at = models.DateTimeField(null=True, help_text="When they passed the gate.")
    last_dealt_at = models.DateTimeField(null=True, db_index=True)
    # How far along the panel of each label this player has been dealt, as a `Cell.shuffle`.
    panel_infected = models.FloatField(default=0)
    panel_healthy = models.FloatField(default=0)

    # Derived from their votes on controls.
    controls_read = models.PositiveIntegerField(default=0)
    control_counts = models.JSONField(default=dict)
    consensus_counts = models.JSONField(null=True, help_text="Dawid-Skene's, under that rule.")
    sensitivity = models.FloatField(null=True)
    sensitivity_low = models.FloatField(null=True)
    sensitivity_high = models.FloatField(null=True)
    specificity = models.FloatField(null=True)
    specificity_low = models.FloatField(null=True)
    specificity_high = models.FloatField(null=True)
    is_informative = models.BooleanField(default=True)
    # What a vote of theirs adds to a cell's log-likelihood ratio.
    weight_infected = models.FloatField(default=0)
    weight_healthy = models.FloatField(default=0)

    @property
    def tally(self) -> Tally:
        return Tally(**self.control_counts)


class CrowdFit(models.Model):
    """What the controls say of the crowd as a whole. Appended as votes come in."""

    created_at = models.DateTimeField(auto_now_add=True)
    rule = models.CharField(max_length=16, choices=Rule, default=Rule.CALIBRATED)
    library_version = models.UUIDField()
    last_vote = models.BigIntegerField()
    crowd_values = models.JSONField()
    calibration_values = models.JSONField()

    @property
    def crowd(self) -> Crowd:
        return Crowd(**self.crowd_values)

    @property
    def calibration(self) -> Calibration:
        return Calibration(**self.calibration_values)


class Outcome(models.TextChoices):
    PLAYING = "playing"
    PASSED = "passed"
    FAILED = "failed"
    ABANDONED = "abandoned"


class GateAttempt(models.Model):
    player = models.ForeignKey(Player, models.CASCADE, related_name="attempts")
    started_at = models.DateTimeField(auto_now_add=True)
    cells = models.JSONField(help_text="The draw, as [cell id, infected] in the order dealt.")
    dealt = models.PositiveSmallIntegerField(default=0)
    seen = models.PositiveSmallIntegerField(default=0)
    mistakes = models.JSONField(default=list, help_text="Each as [frame key, place, infected].")
    outcome = models.CharField(max_length=9, choices=Outcome, default=Outcome.PLAYING)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["player"], condition=Q(outcome=Outcome.PLAYING), name="one_gate_at_a_time"
            )
        ]


class Mode(models.TextChoices):
    GATE = "gate"
    PLAY = "play"


class Part(IntEnum):
    """What a cell is in a frame for."""

    SLIDE = 0
    CONTROL = 1
    TEACHING = 2  # Its label is revealed with the frame's result.
    FILLER = 3  # Stands in when no slide is waiting, and counts for nothing.


class Slot(NamedTuple):
    cell: int
    part: Part
    infected: bool | None = None
    turn: int = 0


class Stage(models.IntegerChoices):
    """A frame's way from the dealer to the diagnoses. The stage says which work is owed."""

    OPEN = 0
    EXPIRED = 1  # Its cells went back to the queue; it can still be answered.
    ANSWERED = 2  # The player's reliability is owed.
    WEIGHED = 3  # Fusion is owed.
    DONE = 4


class Frame(models.Model):
    key = models.UUIDField(default=uuid.uuid4, unique=True, help_text="All that a player sees.")
    player = models.ForeignKey(Player, models.PROTECT, related_name="frames", db_index=False)
    mode = models.CharField(max_length=8, choices=Mode)
    attempt = models.ForeignKey(GateAttempt, models.PROTECT, null=True, db_index=False)
    layout = models.JSONField(help_text="Its slots, row by row.")
    stage = models.SmallIntegerField(choices=Stage, default=Stage.OPEN, db_index=True)
    holds_cells = models.BooleanField(default=False, help_text="It counts in the queue's `dealt`.")
    dealt_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)
    answered_at = models.DateTimeField(null=True)
    answers = models.JSONField(null=True)
    result = models.JSONField(null=True, help_text="As first told to the player.")

    class Meta:
        indexes = [models.Index(fields=["player", "stage"], name="frames_by_player")]

    @property
    def slots(self) -> list[Slot]:
        return [Slot(cell, Part(part), *rest) for cell, part, *rest in self.layout]

    @property
    def slide_cells(self) -> list[int]:
        return [cell for cell, part, *_ in self.layout if part == Part.SLIDE]


class Answer(models.TextChoices):
    HEALTHY = "healthy"
    INFECTED = "infected"
    UNSURE = "unsure", "Can't tell"
    BAD_CROP = "bad_crop"
    NOT_RED_CELL = "not_red_cell", "Not a red cell"


DECIDED = (Answer.HEALTHY, Answer.INFECTED)
"""The other answers abstain."""


class Vote(models.Model):
    """One answer on a slide's cell or a control. Only appended."""

    frame = models.ForeignKey(Frame, models.PROTECT, related_name="votes", db_index=False)
    player = models.ForeignKey(Player, models.PROTECT, related_name="votes", db_index=False)
    cell = models.ForeignKey(Cell, models.PROTECT, related_name="votes", db_index=False)
    answer = models.CharField(max_length=12, choices=Answer)
    is_control = models.BooleanField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["cell", "player"], condition=Q(is_control=False), name="one_vote_per_cell"
            )
        ]
        indexes = [
            models.Index(
                fields=["cell", "player"], condition=Q(is_control=True), name="on_controls"
            ),
            models.Index(
                fields=["player", "id"], condition=Q(is_control=True), name="own_controls"
            ),
            models.Index(fields=["player", "id"], condition=Q(is_control=False), name="own_votes"),
        ]
