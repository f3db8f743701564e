import uuid
from enum import IntEnum
from typing import NamedTuple

from django.db import models
from django.db.models import Q

from gameserver.cells.models import Cell
from gameserver.game.models.players import Player
from gameserver.game.models.training import Exam, GateAttempt
from gameserver.questions.models import MOST_CLASSES, question_field


class Mode(models.TextChoices):
    GATE = "gate"
    PLAY = "play"
    PRACTICE = "practice"
    EXAM = "exam"


class Part(IntEnum):
    """What a cell is in a frame for."""

    SLIDE = 0
    CONTROL = 1
    TEACHING = 2  # Its label is revealed with the frame's result.
    FILLER = 3  # Stands in when no slide is waiting, and counts for nothing.
    NOMINEE = 4  # A filler whose answer is kept as an `Opinion`.


_PARTS = tuple(Part)
_SLIDE = Part.SLIDE.value  # Looking up an enum's member is slow.


class Slot(NamedTuple):
    cell: int
    part: Part
    label: int | None = None
    turn: int | None = None  # Left to chance.


class Stage(models.IntegerChoices):
    """A frame's way from the dealer to the diagnoses. The stage says which work is owed."""

    OPEN = 0
    EXPIRED = 1  # Its cells went back to the queue; it can still be answered.
    ANSWERED = 2  # The player's reliability is owed.
    WEIGHED = 3  # Its votes count otherwise than they did, so it is to be handed over again.
    DONE = 4  # What fusion still owes is in a `Handover`.


class SetAside(models.IntegerChoices):
    """Why a frame's votes do not stand. A higher reason replaces a lower."""

    NO = 0
    LAPSE = 1  # Its votes on controls still stand, as the evidence against the player.
    HASTE = 2
    WITHDRAWAL = 3


class Frame(models.Model):
    key = models.UUIDField(default=uuid.uuid4, unique=True, help_text="All that a player sees.")
    player = models.ForeignKey(Player, models.PROTECT, related_name="frames", db_index=False)
    question = question_field()
    mode = models.CharField(max_length=8, choices=Mode)
    attempt = models.ForeignKey(GateAttempt, models.PROTECT, null=True, db_index=False)
    exam = models.ForeignKey(Exam, models.PROTECT, null=True, db_index=False)
    layout = models.JSONField(help_text="Its slots, row by row.")
    stage = models.SmallIntegerField(choices=Stage, default=Stage.OPEN)
    holds_cells = models.BooleanField(default=False, help_text="It counts in the queue's `dealt`.")
    dealt_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)
    answered_at = models.DateTimeField(null=True)
    answers = models.JSONField(null=True)
    result = models.JSONField(null=True, help_text="As first told to the player.")
    number = models.PositiveIntegerField(
        null=True, help_text="Counts the player's answers in play."
    )
    set_aside = models.SmallIntegerField(choices=SetAside, default=SetAside.NO)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["player", "number"], name="frames_in_order")]
        indexes = [
            models.Index(fields=["player", "stage"], name="frames_by_player"),
            models.Index(fields=["stage", "expires_at"], name="frames_by_stage"),
            models.Index(fields=["player"], condition=Q(set_aside__gt=1), name="frames_struck"),
        ]

    @property
    def slots(self) -> list[Slot]:
        return [Slot(cell, _PARTS[part], label, turn) for cell, part, label, turn in self.layout]

    @property
    def slide_cells(self) -> list[int]:
        return [cell for cell, part, _, _ in self.layout if part == _SLIDE]


class Handover(models.Model):
    """Cells of one slide or pile whose votes fusion has yet to count. Deleted when it has."""

    batch = models.BigIntegerField(help_text="The cells' `batch`.")
    is_live = models.BooleanField(help_text="The votes are new, and go ahead of the others.")
    cells = models.JSONField()
    held = models.JSONField(help_text="A cell for each place in the queue's `dealt`.")
    answered_at = models.DateTimeField(help_text="Of the oldest vote.")

    class Meta:
        indexes = [models.Index(fields=["is_live", "batch"], name="handovers_by_slide")]


class Answer(models.TextChoices):
    HEALTHY = "healthy"
    INFECTED = "infected"
    UNSURE = "unsure", "Can't tell"
    BAD_CROP = "bad_crop"
    NOT_RED_CELL = "not_red_cell", "Not a red cell"


DECIDED = (Answer.HEALTHY, Answer.INFECTED)
"""The other answers abstain."""

LABELS = {Answer.HEALTHY.value: 0, Answer.INFECTED.value: 1} | {
    str(number): number for number in range(MOST_CLASSES)
}
"""The label that each decided answer gives. At a question with classes, an answer is its number."""


class Vote(models.Model):
    """One answer on a slide's cell or a control. Only appended.

    Its ids are copied from its frame, and name rows that are never deleted. The database does not
    check them, since that would mean locking 72 rows for each frame.
    """

    frame = models.ForeignKey(Frame, models.PROTECT, related_name="votes", db_constraint=False)
    player = models.ForeignKey(Player, models.PROTECT, "votes", db_index=False, db_constraint=False)
    cell = models.ForeignKey(Cell, models.PROTECT, "votes", db_index=False, db_constraint=False)
    answer = models.CharField(max_length=12, help_text="An `Answer`, or a class's number.")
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
