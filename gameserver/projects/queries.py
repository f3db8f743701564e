"""Where a project stands, for its owner."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, F, Q, QuerySet, Sum, TextChoices
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from gameserver.accounts.models import User
from gameserver.cells.library import pool_sizes
from gameserver.cells.models import Cell, Pool
from gameserver.consensus.models import Status
from gameserver.game.access import projects_of
from gameserver.game.models import Team
from gameserver.projects.classes import unmatched
from gameserver.projects.models import Picture
from gameserver.questions.models import Access, Choice, Project, Question, State
from gameserver.saving.versions import Fact

ENOUGH_EXAMPLES = 45  # Of a class. Two thirds become controls, and calibration needs 30 of those.


@dataclass(frozen=True)
class Stock:
    """One class's examples."""

    name: str
    teaching: int
    controls: int

    @property
    def examples(self) -> int:
        return self.teaching + self.controls

    @property
    def can_play(self) -> bool:
        return self.teaching > 0

    @property
    def too_few(self) -> bool:
        return self.examples < ENOUGH_EXAMPLES


def managed_by(user: User) -> QuerySet[Project]:
    """Without those that were added in code, whose questions have no classes."""
    return projects_of(user).exclude(questions__classes=[])


def link_of(project: Project) -> str:
    if project.access == Access.LINK:
        return reverse("project-join", args=[project.pk, project.code])
    return reverse("question", args=[project.pk])


def stocks_of(project: Project) -> list[Stock]:
    sizes = pool_sizes(project.pk, drawn=project.is_sample)
    return [
        Stock(
            choice.name,
            sizes[Pool.TEACHING, label] + sizes[Pool.HARD, label],
            sizes[Pool.CONTROL, label],
        )
        for label, choice in enumerate(project.questions.get().choices)
    ]


def unmatched_groups(project: Project) -> list[dict[str, object]]:
    """The examples that have no class, by the name of their folder or their class in a table."""
    groups = unmatched(project).values("given_class").annotate(examples=Count("pk"))
    return [dict(group) for group in groups.order_by("-examples", "given_class")[:50]]


def files_waiting(project: Project) -> int:
    return int(project.uploads.aggregate(left=Sum(F("entries") - F("entries_read")))["left"] or 0)


def obstacle_to_opening(project: Project) -> str:
    """Empty if there is none."""
    stocks = stocks_of(project)
    if lacking := [stock.name for stock in stocks if not stock.can_play]:
        return _("Each class needs an example. Add some of: %(names)s.") % {
            "names": ", ".join(lacking)
        }
    if sum(stock.controls > 0 for stock in stocks) < 2:
        return _("Add more examples. There are too few to keep some as secret controls.")
    if project.state == State.DRAFT and not project.pictures.filter(is_example=False).exists():
        return _("Upload the pictures to label first.")
    return ""


def teams_for(project: Project) -> QuerySet[Team]:
    return Team.objects.filter(leader=project.owner_id or 0).order_by("name")


def project_with_link(slug: str, code: str) -> Project | None:
    projects = Project.objects.filter(access=Access.LINK, state__in=[State.OPEN, State.PAUSED])
    return projects.exclude(code="").filter(pk=slug, code=code).first()


def facts_of(project: Project) -> list[Fact]:
    """Its settings."""
    question, team = project.questions.get(), project.teams.first()
    return [
        Fact("title", _("Title"), project.title),
        Fact("description", _("Description"), project.description),
        Fact("question", _("Question"), question.title),
        Fact("classes", _("Classes"), in_words(question.choices)),
        Fact("may_turn", _("Turning and mirroring"), question.may_turn),
        Fact("gate_length", _("Pictures in the training game"), question.gate_length),
        Fact("pass_mark", _("Pass mark"), question.pass_mark),
        Fact("access", _("Who can play"), project.access, project.get_access_display()),
        Fact("team", _("Team"), team and team.pk, team.name if team else ""),
    ]


def in_words(classes: Sequence[Choice]) -> str:
    return " · ".join(": ".join(filter(None, choice)) for choice in classes)


def decision_of(cell: Cell, question: Question) -> Fact:
    label = None if cell.reference is None else int(cell.reference)
    return Fact(
        "decision", _("Class"), label, "" if label is None else question.choices[label].name
    )


class Show(TextChoices):
    ALL = "all", gettext_lazy("All")
    DISPUTED = "disputed", gettext_lazy("To settle")
    WAITING = "waiting", gettext_lazy("Waiting for votes")
    SURE = "sure", gettext_lazy("Settled by players")
    DECIDED = "decided", gettext_lazy("Decided by you")


def pictures_of(project: Project, show: str = Show.ALL) -> QuerySet[Picture]:
    """Those to label. The disputed ones come least sure first.

    These include the pictures that still want votes although players have disagreed on them, since
    a small crowd may have no more to give.
    """
    pictures = project.pictures.filter(is_example=False).select_related("cell__consensus")
    if show == Show.DISPUTED:
        is_disputed = Q(cell__consensus__status=Status.UNSURE) | Q(cell__queued__is_unsure=True)
        return pictures.filter(is_disputed).order_by(
            F("cell__consensus__confidence").asc(nulls_first=True), "pk"
        )
    return (
        pictures if show == Show.ALL else pictures.filter(cell__consensus__status=show)
    ).order_by("pk")


def examples_of(project: Project) -> QuerySet[Picture]:
    return project.pictures.filter(is_example=True).select_related("cell").order_by("pk")
