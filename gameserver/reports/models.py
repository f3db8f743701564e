import re
import uuid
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


class Tally(models.Model):
    """A count made at the eyepiece. Only appended: the latest of a film stands."""

    slide = models.ForeignKey(Slide, models.CASCADE, related_name="tallies")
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
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    author_name = models.CharField(max_length=310)
    created_at = models.DateTimeField(auto_now_add=True)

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
            readers=[self.author_name],
        )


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
