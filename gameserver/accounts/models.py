import uuid
from typing import Any, ClassVar

from django.contrib.auth.models import AbstractUser
from django.contrib.auth.models import UserManager as DjangoUserManager
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from fusion.identifiers import key_of
from fusion.stopping import DEFAULT_POLICY
from gameserver.sql.keys import (
    Keyed,
    KeyedQuerySet,
    KeyField,
    NamesakeField,
    SearchKeyField,
    is_taken,
)
from gameserver.sql.statements import Select

CLINIC_TAKEN = _("A clinic with this name already exists.")


class Audience(models.TextChoices):
    """Who may be dealt a cell."""

    CROWD = "crowd", _("Every qualified player")
    EXPERTS = "experts", _("Verified experts only")
    STAFF = "staff", _("The clinic's own staff only")


class Clinic(Keyed):
    name = models.CharField(max_length=120)
    name_key = KeyField(of=["name"])
    namesake = NamesakeField()
    region = models.CharField(max_length=120, blank=True)
    audience = models.CharField(max_length=8, choices=Audience, default=Audience.CROWD)
    shares_cells = models.BooleanField(
        default=False,
        help_text=_("Reviewed cells may become controls, teach other clinics and be exported."),
    )
    is_sample = models.BooleanField(default=False, help_text="Its slides are drawn, not real.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["name_key", "namesake"], name="one_clinic_per_name")
        ]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if is_taken(self, "name_key", self.name):
            raise ValidationError({"name": CLINIC_TAKEN})


class Role(models.TextChoices):
    PLAYER = "player", _("Player")
    CLINICIAN = "clinician", _("Clinician")
    ADMIN = "admin", _("Admin")


class Duty(models.TextChoices):
    """A clinician's role in their clinic. Each may do all that those before it may."""

    MICROSCOPIST = "microscopist", _("Microscopist")
    SIGNER = "signer", _("Signer")
    HEAD = "head", _("Head")


class UserManager(DjangoUserManager["User"]):
    def get_queryset(self) -> KeyedQuerySet["User"]:
        return KeyedQuerySet(self.model, using=self._db)

    def get_by_natural_key(self, username: str | None) -> "User":
        """Phones capitalise the first letter, so signing in ignores case.

        Release 1.0 ignored it for ASCII letters only, so `émile` and `Émile` may both exist. Each
        is still found by what found it then.
        """

        def spelling(name: str) -> bytes:
            return User.normalize_username(name).encode().lower()

        typed = username or ""
        found = self.filter(nickname_key=key_of(typed)).order_by("pk")
        if not found:
            raise User.DoesNotExist
        return min(
            found,
            key=lambda user: (user.username != typed, spelling(user.username) != spelling(typed)),
        )

    def create_superuser(self, *args: Any, **fields: Any) -> "User":
        return super().create_superuser(*args, **fields | {"role": Role.ADMIN})


class User(Keyed, AbstractUser):
    """Anyone with an account. Everyone may play; the role says what else they may do."""

    role = models.CharField(max_length=9, choices=Role, default=Role.PLAYER)
    clinic = models.ForeignKey(Clinic, models.PROTECT, null=True, blank=True, related_name="staff")
    duty = models.CharField(max_length=12, choices=Duty, default=Duty.SIGNER)
    is_expert = models.BooleanField(default=False)
    may_own_projects = models.BooleanField(default=False)
    is_simulated = models.BooleanField(default=False)
    nickname_key = KeyField(of=["username"])
    namesake = NamesakeField()
    email_key = KeyField(of=["email"])
    nickname_search_key = SearchKeyField(of=["username"])
    search_key = SearchKeyField(of=["username", "first_name", "last_name", "email"])

    objects: ClassVar[UserManager] = UserManager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["nickname_key", "namesake"], name="one_account_per_nickname"
            ),
            models.CheckConstraint(
                condition=~Q(role=Role.CLINICIAN) | Q(clinic__isnull=False),
                name="clinician_has_a_clinic",
            ),
        ]

    @property
    def nickname(self) -> str:
        return self.username

    @property
    def staff_name(self) -> str:
        """What a clinic's pages and reports call them. The game shows only nicknames."""
        return self.get_full_name() or self.nickname

    @property
    def is_clinician(self) -> bool:
        return self.role == Role.CLINICIAN

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def has_work(self) -> bool:
        """They come for slides, projects or the console, more than for the game."""
        return self.role != Role.PLAYER or self.may_own_projects

    @property
    def may_sign(self) -> bool:
        return self.is_admin or (self.is_clinician and self.duty != Duty.MICROSCOPIST)

    @property
    def may_manage(self) -> bool:
        return self.is_admin or (self.is_clinician and self.duty == Duty.HEAD)


class ApiToken(models.Model):
    """Only a hash is kept: the secret is shown once, when the token is made."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)


class Invitation(models.Model):
    clinic = models.ForeignKey(Clinic, models.CASCADE, related_name="invitations")
    email = models.EmailField()
    created_at = models.DateTimeField(auto_now_add=True)
    mailed = models.BooleanField(default=False)
    duty = models.CharField(max_length=12, choices=Duty, default=Duty.SIGNER)
    invited_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    accepted_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")


class ResetRequest(models.Model):
    """A forgotten password whose link could not be mailed, and waits for an admin to pass on."""

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    requested_at = models.DateTimeField(auto_now=True)


class AuditEntry(models.Model):
    """Who did what. It names things by id, and never holds patient details."""

    at = models.DateTimeField(auto_now_add=True)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=60)
    subject = models.CharField(max_length=80)
    details = models.JSONField(default=dict)


class Rule(models.TextChoices):
    CALIBRATED = "calibrated", _("Calibrated MAP")
    MAP = "map", _("MAP with sensitivity and specificity")
    SYMMETRIC = "symmetric", _("MAP with one error rate per player")
    AMAP = "amap", _("Averaged MAP")
    DAWID_SKENE = "dawid-skene", _("Dawid-Skene")
    MAJORITY = "majority", _("Majority vote")


class Hybrid(models.TextChoices):
    CLEARING = "clearing", _("The machine clears healthy cells once the clinic has a threshold")
    PAPER = "paper", _("The 2012 paper's rule: people read only the machine's least sure cells")
    OFF = "off", _("People read every cell, and the machine takes no part")


def _between(low: float, high: float) -> list[Any]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class SiteSettings(models.Model):
    """What admins can change while the site runs. There is one row."""

    rule = models.CharField(max_length=16, choices=Rule, default=Rule.CALIBRATED)
    sure = models.FloatField(
        default=DEFAULT_POLICY.sure,
        validators=_between(0.8, 0.9999),
        help_text=_("A cell needs no more votes at this probability, either way."),
    )
    min_votes = models.PositiveSmallIntegerField(
        default=DEFAULT_POLICY.min_votes,
        validators=_between(2, 50),
        help_text=_("No cell is settled by the crowd on fewer votes, up to the cap."),
    )
    vote_cap = models.PositiveSmallIntegerField(
        default=DEFAULT_POLICY.cap,
        validators=_between(2, 50),
        help_text=_("A cell that is still unsure after this many votes goes to an expert."),
    )
    control_share = models.FloatField(
        default=0.2,
        validators=_between(0.1, 0.5),
        help_text=_("The average share of controls in an established player's frames."),
    )
    hybrid = models.CharField(max_length=8, choices=Hybrid, default=Hybrid.CLEARING)
    audit_share = models.FloatField(
        default=0.03,
        validators=_between(0.01, 1),
        help_text=_("The share of machine-cleared cells that people read anyway."),
    )
    min_cells = models.PositiveIntegerField(
        default=1000,
        validators=_between(100, 100_000),
        help_text=_("A count of fewer cells carries a warning."),
    )
    severe_percent = models.FloatField(
        default=2.0,
        validators=_between(0.1, 100),
        help_text=_("Falciparum is flagged from here up: 2 in the UK, 5 at the CDC, 10 for WHO."),
    )
    deadline_minutes = models.PositiveIntegerField(
        default=24 * 60,
        validators=_between(1, 60 * 24 * 30),
        help_text=_("The crowd stops reading a routine slide after this long."),
    )
    urgent_deadline_minutes = models.PositiveIntegerField(
        default=60,
        validators=_between(1, 60 * 24 * 30),
        help_text=_("The same for an urgent slide."),
    )
    min_seconds_per_frame = models.FloatField(
        default=2.0,
        validators=_between(0, 60),
        help_text=_("Votes at a sustained faster pace do not count. 0 turns the check off."),
    )
    library_version = models.UUIDField(default=uuid.uuid4, editable=False)

    @classmethod
    def current(cls) -> "SiteSettings":
        return (_site_settings() or cls.objects.get_or_create(pk=1))[0]


_site_settings = Select(SiteSettings, "WHERE id = 1")
