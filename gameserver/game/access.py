"""Who may play which question."""

from django.contrib.auth.models import AnonymousUser
from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, When
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.request import Request

from gameserver.accounts.access import user_of
from gameserver.accounts.models import User
from gameserver.cells import queue
from gameserver.cells.models import Cell, Pool
from gameserver.game.models import Mode
from gameserver.game.queries import able_skills, unread_by
from gameserver.questions.models import (
    MALARIA,
    STAGE,
    THICK,
    THIN,
    Access,
    Project,
    Question,
    State,
)
from gameserver.refusal import Refused
from gameserver.rest.http import validated


def projects_of(user: User) -> QuerySet[Project]:
    """Those that they may manage."""
    own = Q() if user.is_admin else Q(owner=user, owner__may_own_projects=True)
    return Project.objects.filter(own).exclude(state=State.DELETED).exclude(pk=MALARIA)


def offered_to(user: User) -> QuerySet[Project]:
    """Those that they are invited to play, now or after a pause."""
    projects = Project.objects.filter(state__in=[State.OPEN, State.PAUSED])
    is_invited = (
        Q(access=Access.SITE)
        | Q(owner=user)
        | Q(access=Access.TEAM, teams__members=user.pk)
        | Q(access=Access.LINK, guests=user)
    )
    return projects.filter(pk__in=projects.filter(is_invited).values("pk"))


def questions_for(user: User) -> QuerySet[Question]:
    """All that they may know of."""
    is_known = Q(project__in=offered_to(user)) | Q(project__in=projects_of(user))
    return Question.objects.select_related("project").filter(is_known)


def practised_by(user: User | AnonymousUser) -> QuerySet[Question]:
    """Those that are open to them and have teaching cells, malaria's first.

    A stranger gets only malaria's, since an owner opens a project to accounts alone.
    """
    is_offered = Q(project__in=offered_to(user)) if isinstance(user, User) else Q(project=MALARIA)
    examples = Cell.objects.filter(pool=Pool.TEACHING, question=OuterRef("pk"))
    questions = Question.objects.filter(
        is_offered, Exists(examples) | Q(pk=THIN), project__state=State.OPEN
    )
    built_in = Case(
        *(When(pk=slug, then=n) for n, slug in enumerate((THIN, THICK, STAGE))), default=3
    )
    return questions.select_related("project").order_by(built_in, "project__title")


def known_question(user: User, slug: str) -> str:
    if slug not in (THIN, THICK) and not questions_for(user).filter(pk=slug).exists():
        raise serializers.ValidationError({"question": ["There is no such question."]})
    return slug


def require_open(user: User, slug: str, mode: Mode) -> None:
    """An owner may practise on a project that is not open yet, which is their preview."""
    if slug in (THIN, THICK):
        return
    question = questions_for(user).filter(pk=slug).first()
    if question is None or (mode != Mode.PRACTICE and question.project.state != State.OPEN):
        raise Refused(_("This project is not open at the moment."), "project_closed")
    if mode == Mode.PLAY and question.classes and slides_waiting_for(user):
        raise Refused(_("A patient’s slide is waiting for you, and comes first."), "slides_first")


def slides_waiting_for(user: User) -> str | None:
    """The question at which they could help a patient's slide towards its result now."""
    for skill in able_skills().filter(player=user.pk, question__in=[THIN, THICK]):
        cells = unread_by(skill).filter(question=skill.question_id, priority__lt=queue.CAN_WAIT)
        if cells.filter(wanted__gt=F("dealt")).exists():
            return skill.question_id
    return None


class QuestionSerializer(serializers.Serializer):
    question = serializers.SlugField(
        default=THIN, max_length=50, help_text="The question to play. By default, thin films."
    )


def question_of(request: Request) -> str:
    """The one that the address names with `?question=`."""
    slug = validated(QuestionSerializer, request.query_params)["question"]
    return known_question(user_of(request), slug)
