import uuid

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from gameserver.accounts.models import Clinic, User
from gameserver.cells.models import Cell, Field
from gameserver.questions.models import question_field
from gameserver.sql.keys import Keyed, KeyField, SearchKeyField

IN_THOUSANDS = _("Give it in thousands per µL, such as 6.5 for 6,500.")


def storage_folder(slide_id: int) -> str:
    return f"slides/{slide_id}"


def storage_name(row: "Upload | Image", _given: str) -> str:
    """Random, because a file's own name may hold a patient's."""
    return f"{storage_folder(row.slide_id)}/{uuid.uuid4().hex}"


class ReportState(models.TextChoices):
    UNSIGNED = "unsigned", _("Not signed")
    SIGNED = "signed", _("Signed")
    OUTDATED = "outdated", _("Report outdated")
    CONTRADICTED = "contradicted", _("Report contradicted")


class Film(models.TextChoices):
    THIN = "thin", _("Thin film")
    THICK = "thick", _("Thick film")


class Sex(models.TextChoices):
    FEMALE = "female", _("Female")
    MALE = "male", _("Male")


class RapidTest(models.TextChoices):
    POSITIVE = "positive", _("Positive")
    NEGATIVE = "negative", _("Negative")
    INVALID = "invalid", _("Invalid")


class Slide(Keyed):
    clinic = models.ForeignKey(Clinic, models.PROTECT, related_name="slides")
    question = question_field()
    part_of = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        editable=False,
        related_name="parts",
        help_text="The slide whose cells of another question this row holds. People see only that.",
    )
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    accession = models.CharField(_("accession"), max_length=64)
    patient_reference = models.CharField(_("patient reference"), max_length=64, blank=True)
    accession_key = KeyField(of=["accession"])
    patient_key = KeyField(of=["patient_reference"])
    search_key = SearchKeyField(of=["accession", "patient_reference"])
    collected_at = models.DateTimeField(_("collected"), null=True, blank=True)
    is_urgent = models.BooleanField(_("urgent"), default=False)
    red_cell_count = models.FloatField(
        _("red cell count"),
        null=True,
        blank=True,
        validators=[MinValueValidator(0.3), MaxValueValidator(10)],
        help_text=_("In millions per µL, such as 4.2. If left empty, 5 is assumed."),
    )
    white_cell_count = models.FloatField(
        _("white cell count"),
        null=True,
        blank=True,
        validators=[
            MinValueValidator(0.1),
            MaxValueValidator(200, IN_THOUSANDS),
        ],
        help_text=_("In thousands per µL, such as 6.5. If left empty, 8 is assumed."),
    )
    stain = models.CharField(_("stain"), max_length=40, blank=True, default="Giemsa")
    notes = models.TextField(_("notes"), max_length=2000, blank=True)
    age = models.FloatField(
        _("age"),
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(120)],
        help_text=_("In years, such as 0.5 for six months."),
    )
    sex = models.CharField(_("sex"), max_length=6, choices=Sex, blank=True)
    is_pregnant = models.BooleanField(_("pregnant"), null=True, blank=True)
    place = models.CharField(_("ward or village"), max_length=80, blank=True)
    rapid_test = models.CharField(_("rapid test"), max_length=8, choices=RapidTest, blank=True)
    request_key = models.CharField(
        max_length=64,
        blank=True,
        editable=False,
        help_text="So that a retry opens no second slide.",
    )
    report_state = models.CharField(
        max_length=12, choices=ReportState, default=ReportState.UNSIGNED, editable=False
    )
    is_positive_elsewhere = models.BooleanField(
        default=False, editable=False, help_text="By a tally or a thick film. `reports` writes it."
    )
    deleted_at = models.DateTimeField(null=True, editable=False)
    has_files_to_remove = models.BooleanField(default=False, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["clinic", "request_key"],
                condition=~Q(request_key=""),
                name="one_slide_per_request",
            ),
            models.UniqueConstraint(fields=["part_of", "question"], name="one_part_per_question"),
        ]
        indexes = [
            models.Index(fields=["clinic", "patient_key"], name="slides_by_patient"),
            models.Index(fields=["clinic", "accession_key"], name="slides_by_accession"),
            models.Index(
                fields=["id"], condition=Q(has_files_to_remove=True), name="slides_to_erase"
            ),
        ]

    @property
    def whole_id(self) -> int:
        """The number by which people know it."""
        return self.part_of_id or self.pk


class Kind(models.TextChoices):
    AUTO = "auto", _("Tell crops from fields automatically")
    CROP = "crop", _("Crops of single cells")
    FIELD = "field", _("Whole fields")


class Upload(models.Model):
    """A file as it arrived: an image or a zip. It is kept only until it has been cut."""

    slide = models.ForeignKey(Slide, models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=255)
    digest = models.CharField(
        max_length=64, help_text="Of its bytes, so that a retry adds nothing."
    )
    kind = models.CharField(max_length=5, choices=Kind, default=Kind.AUTO)
    file = models.FileField(upload_to=storage_name, blank=True)
    received_at = models.DateTimeField(auto_now_add=True)
    images_cut = models.PositiveIntegerField(default=0, help_text="Where to go on after a stop.")
    is_cut = models.BooleanField(default=False)
    stands_for = models.CharField(
        max_length=64, blank=True, help_text="The digest of an image whose kept picture this is."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["slide", "digest", "kind"], name="one_upload_per_file")
        ]
        indexes = [models.Index(fields=["slide"], condition=~Q(file=""), name="uploads_to_cut")]


class Image(models.Model):
    """One crop or field of a slide, or a file that gave no cells and why."""

    slide = models.ForeignKey(Slide, models.CASCADE, related_name="images")
    name = models.CharField(max_length=255)
    problem = models.TextField(blank=True)
    is_repeat = models.BooleanField(default=False, help_text="Its cells were already counted.")
    is_replaced = models.BooleanField(
        default=False,
        help_text="Cut again as the other kind, and about to go.",
    )
    kind = models.CharField(max_length=5, choices=Kind, blank=True)
    # A failed file's is of its name and bytes, so that another try replaces its row.
    digest = models.CharField(max_length=64, blank=True, help_text="Of its upright pixels.")
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)
    picture = models.FileField(
        upload_to=storage_name,
        blank=True,
        help_text="Upright and without metadata. Of a field, or of what may be cut again.",
    )
    picture_scale = models.FloatField(default=1)
    left_out = models.PositiveIntegerField(default=0, help_text="Objects that are not red cells.")
    looks_like_other_film = models.BooleanField(default=False)
    is_checked = models.BooleanField(
        default=False, help_text="A reviewer has been over the whole field, white cells included."
    )
    view = models.OneToOneField(Field, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["slide", "digest"],
                condition=~Q(digest="") & ~Q(problem=""),
                name="one_image_per_failure",
            )
        ]
        indexes = [
            models.Index(fields=["slide"], condition=~Q(problem=""), name="failed_images"),
            models.Index(fields=["digest"], name="images_by_pixels"),
            models.Index(fields=["slide"], condition=Q(is_replaced=True), name="replaced_images"),
        ]


class Fingerprint(models.Model):
    """What `vision.matching` knows an image by. Derived from its pixels, and erased with them."""

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True)
    data = models.BinaryField()


class Overlap(models.Model):
    """An image shows cells that an earlier one showed, of its own slide or of another."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="overlaps")
    earlier = models.ForeignKey(Image, models.CASCADE, related_name="later_overlaps")
    pairs = models.JSONField(help_text="Each shared cell as [x, y, x in the earlier, y in it].")
    is_mirrored = models.BooleanField()
    is_copy = models.BooleanField(help_text="It shows nothing that the earlier does not.")


class HiddenCell(models.Model):
    """A cell that another image counts. It is kept to count here if that image is removed."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="hidden_cells")
    x = models.IntegerField()
    y = models.IntegerField()
    radius = models.PositiveIntegerField()
    tile = models.BinaryField()
    stain = models.FloatField()
    p_white = models.FloatField(default=0)


class SlideCell(models.Model):
    """Where a cell was found, in pixels of the upright image."""

    cell = models.OneToOneField(Cell, models.PROTECT, primary_key=True, related_name="place")
    slide = models.ForeignKey(Slide, models.CASCADE, related_name="cells")
    image = models.ForeignKey(Image, models.CASCADE, related_name="cells")
    x = models.IntegerField()
    y = models.IntegerField()
    radius = models.PositiveIntegerField()
    is_marked = models.BooleanField(default=False, help_text="By a reviewer; the cutter missed it.")
    is_admitted = models.BooleanField(default=False, help_text="`diagnosis` has taken it up.")

    class Meta:
        indexes = [
            models.Index(fields=["slide"], condition=Q(is_admitted=False), name="cells_to_admit")
        ]
