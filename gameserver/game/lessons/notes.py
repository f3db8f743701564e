"""Experts' names and notes on teaching cells."""

from django.contrib.auth.models import AnonymousUser
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.models import User
from gameserver.cells.models import REVEALED, Cell
from gameserver.game.access import projects_of
from gameserver.game.field_guide import ENTRIES
from gameserver.game.models import Lesson
from gameserver.questions.models import MALARIA, THICK, THIN, Question
from gameserver.saving import versions
from gameserver.saving.versions import Fact

_ON_THICK_FILMS = ("ring", "double_dot_ring", "older_stage", "platelet", "precipitate")


def questions_for(user: User | AnonymousUser) -> QuerySet[Question]:
    """Experts and admins write on malaria, and owners on their own projects."""
    if not isinstance(user, User):
        return Question.objects.none()
    allowed = Q(project__in=projects_of(user))
    return Question.objects.filter(
        allowed | Q(project=MALARIA) if user.is_expert or user.is_admin else allowed
    )


def cells_for(user: User | AnonymousUser) -> QuerySet[Cell]:
    return Cell.objects.filter(pool__in=REVEALED, question__in=questions_for(user))


def names_for(cell: Cell) -> dict[str, str]:
    """The field guide's kinds that fit its label."""
    return {
        entry.kind: str(entry.name)
        for entry in ENTRIES
        if entry.infected == cell.reference
        and (
            cell.question_id == THIN
            or (cell.question_id == THICK and entry.kind in _ON_THICK_FILMS)
        )
    }


def facts_of(cell: Cell) -> list[Fact]:
    lesson = Lesson.objects.filter(cell=cell).first() or Lesson()
    name = names_for(cell).get(lesson.look_alike, "")
    return [
        Fact("look_alike", _("What it shows"), lesson.look_alike, name),
        Fact("note", _("Note"), lesson.note),
    ]


@transaction.atomic
def write_note(actor: User, cell: Cell, note: str, look_alike: str = "", version: str = "") -> None:
    Lesson.objects.select_for_update(no_key=True).get_or_create(cell=cell)
    versions.check(version, facts_of(cell), {"look_alike": look_alike, "note": note})
    Lesson.objects.filter(cell=cell).update(look_alike=look_alike, note=note, noted_by=actor)
    audit.record(actor, "cell.noted", cell)
