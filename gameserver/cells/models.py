from typing import Any

from django.db import models
from django.db.models import Q

from gameserver.accounts.models import Audience, Clinic, User
from gameserver.questions.models import question_field

PANEL_READS = 20
"""Votes that a control needs to show how far players' errors go together."""


class Pool(models.TextChoices):
    NONE = "", "Not in the library"
    UNVETTED = "unvetted", "Waiting to be vetted"
    TEACHING = "teaching", "Teaching cell: beyond doubt, and its label is revealed"
    CONTROL = "control", "Control: secret, and as hard as real cells"
    HARD = "hard", "Hard teaching cell: its label is revealed, and more than its source backs it"
    DOUBTFUL = "doubtful", "Doubtful label"
    RETIRED = "retired", "Retired"


REVEALED = (Pool.TEACHING, Pool.HARD)
"""The pools whose labels players are shown."""

MEASURING = (Pool.CONTROL, Pool.HARD)
"""Votes on controls count while the cell is in one of these. A hard cell was a control once."""


class LabelField(models.IntegerField):
    """The number of a class. No and yes are 0 and 1, so those two are read as False and True."""

    def from_db_value(self, value: int | None, *_: Any) -> int | None:
        return bool(value) if value in (0, 1) else value


class Cell(models.Model):
    """One picture that a question is asked of, in the library, on a slide or in a pile."""

    question = question_field()
    clinic = models.ForeignKey(Clinic, models.PROTECT, null=True, related_name="+")
    is_drawn = models.BooleanField(default=False)
    name = models.CharField(max_length=255, blank=True, help_text="A library crop's file name.")
    digest = models.CharField(max_length=64, blank=True, help_text="Of a library crop's pixels.")
    donor = models.CharField(
        max_length=80,
        blank=True,
        help_text="Equal for one patient's cells; validation splits by it.",
    )
    batch = models.BigIntegerField(
        null=True, help_text="Its slide's id, or its pile's id with a minus sign."
    )
    stain = models.FloatField(default=0.5)
    shuffle = models.FloatField(help_text="A fixed random place in 0..1.")

    pool = models.CharField(max_length=8, choices=Pool, default=Pool.NONE, blank=True)
    reference = LabelField(null=True, help_text="The latest reference label.")
    panel_reads = models.PositiveSmallIntegerField(default=0)

    # Written by the apps above, through `actions`.
    difficulty = models.FloatField(default=0.5)
    machine_evidence = models.FloatField(
        null=True, help_text="Log-likelihood ratio; out of fold for a library cell."
    )
    settled = models.BooleanField(null=True, help_text="The label that people are sure of.")
    is_audited = models.BooleanField(
        default=False, help_text="The machine cleared it, and people read it anyway."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["digest", "question"], condition=~Q(digest=""), name="one_copy"
            )
        ]
        indexes = [
            models.Index(fields=["pool", "question", "reference", "shuffle"], name="cells_by_pool"),
            models.Index(fields=["clinic"], condition=Q(reference=True), name="confirmed_cells"),
            models.Index(fields=["clinic"], condition=Q(is_audited=True), name="audited_cells"),
        ]


class Tile(models.Model):
    """A cell's pixels, apart from its row so that scans stay small and deletion is plain."""

    cell = models.OneToOneField(Cell, models.CASCADE, primary_key=True)
    jpeg = models.BinaryField()
    piece = models.BinaryField(
        default=b"", help_text="The same at its `resting_turn`, encoded for splicing."
    )


def resting_turn(cell_id: int) -> int:
    """Which way round a cell is shown to someone who has not read it before."""
    return cell_id % 8


class Field(models.Model):
    """A thick field as players see it, of the library or of a slide: a `vision.extraction.View`."""

    question = question_field()
    clinic = models.ForeignKey(Clinic, models.PROTECT, null=True, related_name="+")
    is_drawn = models.BooleanField(default=False)
    jpeg = models.BinaryField()
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    left = models.IntegerField(help_text="Of its corner, in pixels of the photograph.")
    top = models.IntegerField()
    zoom = models.FloatField(help_text="Its pixels to one of the photograph's.")

    def spot_at(self, cell: Cell, x: float, y: float, *, is_white: bool) -> "Spot":
        """From a place in the photograph."""
        x, y = (x - self.left + 0.5) * self.zoom, (y - self.top + 0.5) * self.zoom
        return Spot(cell=cell, field=self, x=int(x), y=int(y), is_white=is_white)

    def in_photograph(self, x: int, y: int) -> tuple[float, float]:
        return x / self.zoom + self.left, y / self.zoom + self.top


class Spot(models.Model):
    """Where a cell lies in its `Field`, in that picture's pixels."""

    cell = models.OneToOneField(Cell, models.CASCADE, primary_key=True, related_name="spot")
    field = models.ForeignKey(Field, models.CASCADE, related_name="spots")
    x = models.IntegerField()
    y = models.IntegerField()
    is_white = models.BooleanField(help_text="A white cell, by its looks or by a person's word.")

    class Meta:
        indexes = [models.Index(fields=["field"], condition=Q(is_white=True), name="white_cells")]


class LabelSource(models.TextChoices):
    PUBLISHED = "published", "Came with the library"
    DRAWN = "drawn", "Known, because the cell was drawn"
    REVIEW = "review", "A clinician's review"
    ADMIN = "admin", "An admin's check of a doubtful label"
    OWNER = "owner", "The word of a project's owner"


class ReferenceLabel(models.Model):
    """A statement of what a cell is. Only appended; the latest stands."""

    cell = models.ForeignKey(Cell, models.CASCADE, related_name="labels")
    label = LabelField(null=True, help_text="Empty takes an earlier label back.")
    source = models.CharField(max_length=9, choices=LabelSource)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)


class QueuedCell(models.Model):
    """A cell that wants votes. `diagnosis` fills and empties this queue; `game` deals from it."""

    cell = models.OneToOneField(Cell, models.CASCADE, primary_key=True, related_name="queued")
    question = question_field()
    priority = models.BigIntegerField(help_text="Lower goes first.")
    wanted = models.SmallIntegerField(help_text="Votes that may be sought at once.")
    dealt = models.SmallIntegerField(default=0, help_text="In frames that are not yet fused.")
    audience = models.CharField(max_length=8, choices=Audience, default=Audience.CROWD)
    clinic = models.ForeignKey(Clinic, models.CASCADE, null=True, related_name="+", db_index=False)
    is_unsure = models.BooleanField(default=False, help_text="Its votes so far disagree.")

    class Meta:
        indexes = [
            models.Index(
                fields=["question", "audience", "priority"],
                condition=Q(wanted__gt=models.F("dealt")),
                name="to_deal",
            )
        ]
