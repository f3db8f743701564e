import re
import uuid
from dataclasses import replace
from functools import cached_property

from django.core.validators import MaxValueValidator, MinValueValidator, URLValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from gameserver.accounts.models import Clinic, User
from gameserver.reports.content import films
from gameserver.reports.content.findings import FINDINGS, Findings
from gameserver.reports.content.results import Outcome, Source, Species
from gameserver.slides.models import Film, Slide


class Gametocytes(models.TextChoices):
    NOT_ASSESSED = "not_assessed", _("Not assessed")
    NOT_SEEN = "not_seen", _("Not seen")
    SEEN = "seen", _("Seen")


class Counted(models.Model):
    """The totals of one film."""

    film = models.CharField(max_length=5, choices=Film)
    parasites = models.PositiveIntegerField(
        validators=[MaxValueValidator(100_000)],
        help_text="Asexual forms. On a thin film, the red cells that hold any.",
    )
    white_cells = models.PositiveIntegerField(
        null=True,
        validators=[MaxValueValidator(100_000)],
        help_text="Of a thick film. Required if there are parasites.",
    )
    red_cells = models.PositiveIntegerField(
        null=True,
        validators=[MaxValueValidator(1_000_000)],
        help_text="Required of a thin film. The infected ones are among them.",
    )
    fields = models.PositiveIntegerField(
        null=True,
        validators=[MinValueValidator(1), MaxValueValidator(5_000)],
        help_text="Required of a thick film with no parasites.",
    )
    gametocytes = models.PositiveIntegerField(
        null=True, validators=[MaxValueValidator(100_000)], help_text="Null if not looked for."
    )
    min_cells = models.PositiveIntegerField(help_text="The site's setting at the time.")

    class Meta:
        abstract = True

    @property
    def count(self) -> films.Count:
        if self.film == Film.THIN:
            is_enough = (self.red_cells or 0) >= self.min_cells
        elif self.parasites or self.gametocytes:
            is_enough = (self.white_cells or 0) >= films.white_cells_needed(self.parasites)
        else:
            is_enough = (self.fields or 0) >= films.FIELDS_FOR_NONE_SEEN
        return films.Count(
            film=self.film,
            source=Source.TALLY,
            parasites=self.parasites,
            white_cells=self.white_cells,
            red_cells=self.red_cells,
            fields=self.fields,
            gametocytes=self.gametocytes,
            is_enough=is_enough,
            min_cells=self.min_cells,
        )


class Tally(Counted):
    """A count made at the eyepiece. Only appended: the latest of a film stands."""

    slide = models.ForeignKey(Slide, models.CASCADE, related_name="tallies")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    author_name = models.CharField(max_length=310)
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def count(self) -> films.Count:
        return replace(super().count, readers=[self.author_name])


class Report(models.Model):
    """What a person signed. It never changes, except that deleting its slide empties it."""

    slide = models.ForeignKey(Slide, models.PROTECT, related_name="reports", db_index=False)
    version = models.PositiveIntegerField(help_text="Versions after the first are amendments.")
    signed_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    signer = models.CharField(max_length=310, help_text="Their name when they signed.")
    signed_at = models.DateTimeField(auto_now_add=True)
    outcome = models.CharField(max_length=12, choices=Outcome)
    findings_values = models.JSONField()
    species = models.JSONField(default=list)
    gametocytes = models.CharField(
        max_length=12, choices=Gametocytes, default=Gametocytes.NOT_ASSESSED
    )
    # Both are as long as still fits the report on one page.
    comment = models.CharField(max_length=500, blank=True)
    reason = models.CharField(max_length=200, blank=True, help_text="Why it was amended.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["slide", "version"], name="one_report_per_version")
        ]

    @cached_property
    def findings(self) -> Findings:
        return FINDINGS.load(self.findings_values)

    @property
    def status(self) -> str:
        return "final" if self.version == 1 else "amended"

    @property
    def species_names(self) -> list[str]:
        return [Species(each).label for each in self.species]


class Panel(models.Model):
    """Signed slides that several people read, to measure their competence."""

    clinic = models.ForeignKey(Clinic, models.CASCADE, related_name="panels")
    name = models.CharField(max_length=80)
    due_on = models.DateField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["clinic", "name", "due_on"], name="one_panel_per_name")
        ]


class Ruling(models.TextChoices):
    """What a second reading, with any third one, says of the report."""

    AGREED = "agreed", _("The readers agree")
    DISPUTED = "disputed", _("The readers differ, and a third must decide")
    UPHELD = "upheld", _("The third reader agrees with the report")
    OVERRULED = "overruled", _("The third reader also differs from the report")
    UNSETTLED = "unsettled", _("The third reading does not settle it")


class Recheck(models.Model):
    """One person's blind reading of a signed slide: a second, a third, or part of a panel."""

    slide = models.ForeignKey(Slide, models.CASCADE, related_name="rechecks")
    report = models.ForeignKey(Report, models.PROTECT, related_name="rechecks")
    reader = models.ForeignKey(User, models.CASCADE, related_name="rechecks")
    first_reader = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    sent_by = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+", help_text="Empty if drawn by lot."
    )
    second = models.OneToOneField("self", models.CASCADE, null=True, related_name="third")
    panel = models.ForeignKey(Panel, models.CASCADE, null=True, related_name="rechecks")
    place = models.PositiveSmallIntegerField(default=0, help_text="In its panel, from 1.")
    is_sampled = models.BooleanField(default=False)
    sent_at = models.DateTimeField(auto_now_add=True)
    committed_at = models.DateTimeField(null=True, help_text="After this its count never changes.")
    species = models.JSONField(default=list)
    ruling = models.CharField(max_length=9, choices=Ruling, blank=True, help_text="Of a second.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["report"],
                condition=Q(panel=None, second=None),
                name="one_second_reading_per_report",
            )
        ]

    @property
    def species_names(self) -> list[str]:
        return [Species(each).label for each in self.species]


class BlindBoard(models.Model):
    """The cells of one photographed film that a blind reader is shown, fixed when first opened."""

    recheck = models.ForeignKey(Recheck, models.CASCADE, related_name="boards", db_index=False)
    film = models.CharField(max_length=5, choices=Film)
    cells = models.JSONField(help_text="Their ids. The reader gets only places in this list.")
    is_ranked = models.BooleanField(help_text="By the machine alone. Or else in random order.")
    found = models.PositiveIntegerField(help_text="All the film's cells or candidates.")
    white_cells = models.PositiveIntegerField(null=True)
    shown = models.PositiveIntegerField()
    marks = models.JSONField(default=list, help_text="The places of those that hold a parasite.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["recheck", "film"], name="one_board_per_film")
        ]


class BlindCount(Counted):
    """What a blind reader counted, at the eyepiece or on a board."""

    recheck = models.OneToOneField(
        Recheck, models.CASCADE, primary_key=True, related_name="counted"
    )
    is_of_board = models.BooleanField(default=False)
    is_minimum = models.BooleanField(default=False, help_text="Parasites were still coming.")


class Sampling(models.Model):
    """A clinic that has a sample of each month's slides read again."""

    clinic = models.OneToOneField(Clinic, models.CASCADE, primary_key=True, related_name="sampling")
    drawn_for = models.DateField(null=True, help_text="The first day of the latest such month.")


class WebhookAddress(URLValidator):
    """Also takes a name with no domain, as machines have inside a laboratory: http://lis:8080/."""

    schemes = ["http", "https"]
    regex = re.compile(
        rf"{URLValidator.regex.pattern}|^https?://([^\s:@/]+(:[^\s:@/]*)?@)?"  # type: ignore[union-attr]
        r"[a-z][a-z0-9_-]{0,62}(:[0-9]{1,5})?([/?#]\S*)?\Z",
        re.IGNORECASE,
    )


class Webhook(models.Model):
    clinic = models.OneToOneField(Clinic, models.CASCADE, primary_key=True, related_name="webhook")
    url = models.CharField(_("address"), max_length=500, validators=[WebhookAddress()])
    secret = models.CharField(max_length=80, editable=False)
    rests_until = models.DateTimeField(null=True, editable=False, help_text="No call before this.")
    gone_at = models.DateTimeField(
        null=True, editable=False, help_text="When it answered 410, which switched it off."
    )


class Dhis2Id(models.Model):
    """What a clinic's DHIS2 calls one figure of the monthly return, or the clinic itself."""

    clinic = models.ForeignKey(Clinic, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=40)
    value = models.CharField(max_length=23)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["clinic", "name"], name="one_id_per_figure")]


class MailMute(models.Model):
    """A clinician who is not mailed when a result is ready."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="mail_mute")


class Event(models.TextChoices):
    READY = "result.ready"
    CHANGED = "result.changed"
    SIGNED = "report.signed"
    OUTDATED = "report.outdated"
    CONTRADICTED = "report.contradicted"


class Notice(models.Model):
    """Something that a clinic was told of a slide. It holds no patient details."""

    key = models.UUIDField(default=uuid.uuid4, editable=False)
    slide = models.ForeignKey(Slide, models.CASCADE, related_name="notices")
    event = models.CharField(max_length=20, choices=Event)
    outcome = models.CharField(max_length=12, choices=Outcome)
    film = models.CharField(max_length=5, choices=Film, default=Film.THIN)
    report_version = models.PositiveIntegerField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)


class Delivery(models.Model):
    """One notice on its way to one person's mail or, with no recipient, to the webhook."""

    notice = models.ForeignKey(Notice, models.CASCADE, related_name="deliveries")
    recipient = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    due_at = models.DateTimeField(null=True, help_text="Empty once delivered or given up.")
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.CharField(max_length=200, blank=True)
    delivered_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="to_deliver"),
            models.Index(fields=["id"], condition=~Q(error=""), name="failing_deliveries"),
        ]
