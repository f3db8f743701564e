from typing import Any, NamedTuple

from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce

from gameserver.accounts.models import Clinic
from gameserver.cells.models import Cell
from gameserver.questions.models import THIN, question_field


class Scope(NamedTuple):
    """What a model is for. Each scope has at most one in use."""

    question: str = THIN
    clinic: Clinic | None = None
    is_drawn: bool = False

    @classmethod
    def of(cls, row: "TrainedModel | Syllabus") -> "Scope":
        return cls(row.question_id, row.clinic, row.is_drawn)

    @property
    def fields(self) -> dict[str, Any]:
        """For filtering or making models, syllabuses and cells."""
        return {"question_id": self.question, "clinic": self.clinic, "is_drawn": self.is_drawn}


def _one_per_scope(name: str, condition: Q | None = None) -> models.UniqueConstraint:
    # A plain unique constraint would let any number of rows share the empty clinic.
    scope = Coalesce("clinic", 0, output_field=models.BigIntegerField())
    return models.UniqueConstraint(scope, "question", "is_drawn", condition=condition, name=name)


class TrainedModel(models.Model):
    """One version of a classifier: the site's, a clinic's own, or the one for drawn cells."""

    class State(models.TextChoices):
        ACTIVE = "active", "In use"
        REPLACED = "replaced", "Replaced by a later version"
        ROLLED_BACK = "rolled_back", "Rolled back"
        REJECTED = "rejected", "Did worse on held-out patients"

    question = question_field()
    clinic = models.ForeignKey(Clinic, models.PROTECT, null=True, related_name="+")
    is_drawn = models.BooleanField(default=False)
    classifier = models.CharField(max_length=20)
    format = models.PositiveSmallIntegerField()
    state = models.CharField(max_length=11, choices=State)
    created_at = models.DateTimeField(auto_now_add=True)

    lenders = models.ManyToManyField(
        Clinic, related_name="+", help_text="Other clinics, whose shared cells it learned from."
    )
    infected = models.PositiveIntegerField(help_text="Cells that it was validated on.")
    healthy = models.PositiveIntegerField()
    patients = models.PositiveIntegerField()
    by_patient = models.BooleanField(help_text="False if too few patients could be held out.")
    figures = models.JSONField(
        help_text="Held out: accuracy, sensitivity, specificity, auc, log_loss."
    )

    class Meta:
        constraints = [_one_per_scope("one_active_model", Q(state="active"))]


class Weights(models.Model):
    """A model's arrays, apart from its row so that asking which model is in use stays cheap."""

    model = models.OneToOneField(TrainedModel, models.CASCADE, primary_key=True)
    classifier = models.BinaryField(help_text="A NumPy .npz archive, without pickles.")
    held_out = models.BinaryField(help_text="Records of `evidence.HELD_OUT`, by cell id.")


class Analysis(models.Model):
    """A cell's features, and its latest score."""

    cell = models.OneToOneField(Cell, models.CASCADE, primary_key=True, related_name="analysis")
    format = models.PositiveSmallIntegerField()
    features = models.BinaryField(help_text="Little-endian 32-bit floats.")
    model = models.ForeignKey(
        TrainedModel, models.PROTECT, null=True, related_name="+", db_index=False
    )
    evidence = models.FloatField(null=True, help_text="Held out, if the model learned from it.")


class Syllabus(models.Model):
    """What there was to learn from at the last attempt to train, and whether another is due."""

    question = question_field()
    clinic = models.ForeignKey(Clinic, models.CASCADE, null=True, related_name="+")
    is_drawn = models.BooleanField(default=False)
    infected = models.PositiveIntegerField(default=0)
    healthy = models.PositiveIntegerField(default=0)
    requested = models.PositiveIntegerField(
        default=0, help_text="Ahead of `served` while training is owed."
    )
    served = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [_one_per_scope("one_syllabus")]


class Census(models.Model):
    """When labelled cells were last counted, which is too slow for every sweep. One row."""

    taken_at = models.DateTimeField()
    last_label = models.BigIntegerField()


class LibraryFetch(models.Model):
    """How far the site is with getting NLM's library. At most one row."""

    class Stage(models.TextChoices):
        WAITING = "waiting", "Waiting for a worker"
        DOWNLOADING = "downloading", "Downloading"
        READING = "reading", "Reading the cells"
        VETTING = "vetting", "Checking their labels"

    is_owed = models.BooleanField(default=False, help_text="Asked for, and not yet ended.")
    stage = models.CharField(max_length=11, choices=Stage, default=Stage.WAITING)
    done = models.PositiveBigIntegerField(default=0, help_text="Bytes or cells, by the stage.")
    total = models.PositiveBigIntegerField(default=0, help_text="0 if the stage has no measure.")
    problem = models.TextField(blank=True, help_text="Why the last attempt failed.")
    loaded_at = models.DateTimeField(null=True)

    @classmethod
    def current(cls) -> "LibraryFetch":
        return cls.objects.first() or cls()
