from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from gameserver.cells.models import Cell
from gameserver.slides.models import Slide

# The question's row holds these words and `Stage`'s, and translates them when it is read.
_WORDING = (
    gettext_noop("Which stage is this parasite?"),
    gettext_noop("A thin loop of blue with one or two red dots, and a clear middle."),
    gettext_noop("A thicker or ragged blue body with one red mass, often with pigment."),
    gettext_noop("Several separate red or purple masses, round a clump of pigment."),
    gettext_noop("One compact body with scattered pigment: a crescent, or a full disc."),
)


class Stage(models.TextChoices):
    """In the order of the question's classes."""

    RING = "ring", _("Ring")
    TROPHOZOITE = "trophozoite", _("Trophozoite")
    SCHIZONT = "schizont", _("Schizont")
    GAMETOCYTE = "gametocyte", _("Gametocyte")

    @property
    def number(self) -> int:
        return list(Stage).index(self)

    @classmethod
    def of(cls, number: int | None) -> "Stage | None":
        return None if number is None else list(cls)[number]


class Parasite(models.Model):
    """A confirmed cell of a thin film, and the copy of it that is asked for its stage.

    A cell belongs to one question, hence the twin. A person's stage is its reference label.
    """

    cell = models.OneToOneField(Cell, models.PROTECT, primary_key=True, related_name="parasite")
    twin = models.OneToOneField(Cell, models.PROTECT, related_name="twin_of")
    slide = models.ForeignKey(Slide, models.CASCADE, related_name="parasites")
    copied_from = models.BigIntegerField(help_text="The id of the image that its tile shows.")
    proposal = models.PositiveSmallIntegerField(null=True, help_text="The machine's stage.")
    proposed_from = models.CharField(
        max_length=40, blank=True, help_text="The edition of the examples that gave it."
    )
