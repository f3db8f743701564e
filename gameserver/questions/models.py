import secrets
import uuid
from typing import NamedTuple

from django.db import models
from django.utils.translation import gettext, gettext_noop
from django.utils.translation import gettext_lazy as _

from gameserver.accounts.models import User
from gameserver.sql.statements import Select

MALARIA = "malaria"
"""The built-in project."""

THIN = "thin"
"""The built-in question on thin films. A route or a command that names no question means it."""

THICK = "thick"
"""The built-in question on the stained spots of thick films."""

STAGE = "stage"
"""The built-in question on a confirmed parasite's stage."""

MOST_CLASSES = 12

# The built-in questions' titles are stored in English. This has them translated.
gettext_noop("Is this red cell infected?")
gettext_noop("Is this spot on a thick film a parasite?")


class State(models.TextChoices):
    DRAFT = "draft", _("Not open yet")
    OPEN = "open", _("Open")
    PAUSED = "paused", _("Paused")
    DELETED = "deleted", _("Deleted")


class Access(models.TextChoices):
    SITE = "site", _("Everyone on this site")
    TEAM = "team", _("One of my teams")
    LINK = "link", _("Whoever has the link")


def new_code() -> str:
    return secrets.token_urlsafe(12)


class Project(models.Model):
    """One or more questions with an owner."""

    slug = models.SlugField(primary_key=True)
    title = models.CharField(max_length=100)
    description = models.CharField(max_length=500, blank=True)
    owner = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="projects", help_text="Empty if built in."
    )
    state = models.CharField(max_length=7, choices=State, default=State.OPEN)
    access = models.CharField(max_length=4, choices=Access, default=Access.SITE)
    code = models.CharField(max_length=16, blank=True, help_text="The secret in its link.")
    guests = models.ManyToManyField(User, related_name="+", help_text="They followed the link.")

    @property
    def is_sample(self) -> bool:
        """The drawn project of a first start."""
        return self.owner_id is None and self.pk != MALARIA


class Choice(NamedTuple):
    """One of a question's classes."""

    name: str
    guidance: str


class Question(models.Model):
    """What is asked of one picture. It has its own pools, gate, skills, fits and models.

    A label is the number of one of its `classes`. With no classes, it is a question of yes or no
    whose cells lie on slides. The code calls yes "infected", after the first such question.
    """

    slug = models.SlugField(primary_key=True)
    project = models.ForeignKey(Project, models.PROTECT, related_name="questions")
    title = models.CharField(max_length=200)
    classes = models.JSONField(default=list, help_text="Each as [name, guidance].")
    may_turn = models.BooleanField(default=True, help_text="Pictures may be turned and mirrored.")
    gate_infected = models.PositiveSmallIntegerField(default=0)
    gate_healthy = models.PositiveSmallIntegerField(default=0)
    gate_length = models.PositiveSmallIntegerField(default=0, help_text="If it has classes.")
    pass_mark = models.PositiveSmallIntegerField(default=80, help_text="An owner's, in percent.")
    gate_mistakes = models.PositiveSmallIntegerField(help_text="The most that still pass.")
    controls_version = models.UUIDField(
        default=uuid.uuid4,
        help_text="Changes with its pools, unless cells only joined them: past answers then stand.",
    )

    @property
    def gate_cells(self) -> int:
        return self.gate_length if self.classes else self.gate_infected + self.gate_healthy

    @property
    def wording(self) -> str:
        return self._in_readers_language(self.title)

    @property
    def choices(self) -> list[Choice]:
        return [Choice(*map(self._in_readers_language, each)) for each in self.classes]

    @property
    def label_names(self) -> list[str]:
        """For each label, from 0."""
        if self.classes:
            return [choice.name for choice in self.choices]
        if self.pk == THICK:
            return [gettext("Not a parasite"), gettext("Parasite")]
        return [gettext("Healthy"), gettext("Infected")]

    @property
    def short_title(self) -> str:
        built_in = {THIN: _("Thin films"), THICK: _("Thick films"), STAGE: _("Stages")}
        return str(built_in.get(self.pk) or self.project.title)

    def _in_readers_language(self, text: str) -> str:
        """An owner's words are shown as they wrote them."""
        return gettext(text) if self.project_id == MALARIA else text


def class_count(question: str) -> int:
    """0 for a question of yes or no. Needs no query for the two that are played most."""
    return 0 if question in (THIN, THICK) else len(question_named(question).classes)


def question_named(slug: str) -> Question:
    if not (found := _question(slug=slug)):
        raise Question.DoesNotExist
    return found[0]


_question = Select(Question, "WHERE slug = :slug")


def question_field() -> "models.ForeignKey[Question, Question]":
    """Without a constraint, for which every frame would have to lock its question's one row."""
    return models.ForeignKey(
        Question,
        models.PROTECT,
        default=THIN,
        related_name="+",
        db_index=False,
        db_constraint=False,
    )
