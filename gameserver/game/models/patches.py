from collections.abc import Sequence
from typing import NamedTuple

from django.db import models
from django.db.models import Q

from gameserver.cells.models import Field
from gameserver.game.hunt.taps import Tap, Target
from gameserver.game.models.frames import Frame, Part, Slot
from vision.patches import Window


class Patch(models.Model):
    """One square of a field in a frame of the hunt. They are shown in order of id."""

    frame = models.ForeignKey(Frame, models.CASCADE, related_name="patches")
    # Its slide may be deleted at any moment, and the field with it.
    field = models.ForeignKey(
        Field, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    part = models.SmallIntegerField(choices=[(part.value, part.name) for part in Part])
    window_values = models.JSONField(help_text="As [left, top, field's width, its height, turn].")
    target_values = models.JSONField(help_text="Its candidates, each as [cell, x, y, label].")
    tap_values = models.JSONField(default=list, help_text="Each as [x, y].")
    has_finds = models.BooleanField(
        default=False, help_text="Taps where no candidate lies are still to be given their cells."
    )

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["id"], condition=Q(has_finds=True), name="finds_owed")]

    @property
    def window(self) -> Window:
        return Window(*self.window_values)

    @property
    def targets(self) -> list[Target]:
        return [Target(*values) for values in self.target_values]

    @property
    def taps(self) -> list[Tap]:
        return [(x, y) for x, y in self.tap_values]


class Spread(NamedTuple):
    """What is chosen for a frame: its cells and, in the hunt, the patches that they lie on."""

    slots: list[Slot]
    patches: Sequence[Patch] = ()
