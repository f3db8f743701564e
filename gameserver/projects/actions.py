"""What an owner does to a project. Each action locks the project first."""

import secrets
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import slugify
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.models import User
from gameserver.cells.library import assign_pools, pool_sizes
from gameserver.cells.models import Cell, LabelSource, Pool
from gameserver.consensus import actions as consensus
from gameserver.game.models import Team
from gameserver.game.rounds import take_out_of_rounds
from gameserver.jobs.owed import wake
from gameserver.projects import classes, queries
from gameserver.projects.models import Picture
from gameserver.questions.models import Access, Choice, Project, Question, State, new_code
from gameserver.refusal import Refused
from gameserver.saving import versions
from gameserver.sql.bulk import batches

GATE_LENGTH, PASS_MARK = 24, 80


def lock(project: Project) -> Project:
    locked = Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    if locked.state == State.DELETED:
        raise Refused(_("This project has been deleted."), "deleted")
    return locked


@transaction.atomic
def create_project(owner: User | None, *, title: str, question: str, **details: Any) -> Project:
    slug = f"{slugify(title)[:30].strip('-_') or 'project'}-{secrets.token_hex(3)}"
    project = Project.objects.create(
        slug=slug, title=title, owner=owner, state=State.DRAFT, access=Access.LINK, code=new_code()
    )
    classes.check_classes(details["classes"])
    Question.objects.create(
        slug=slug,
        project=project,
        title=question,
        classes=details.pop("classes"),
        may_turn=False,
        gate_length=GATE_LENGTH,
        pass_mark=PASS_MARK,
        gate_mistakes=0,
    )
    _apply(project, details)
    audit.record(owner, "project.created", project)
    return project


@transaction.atomic
def change_project(actor: User, project: Project, version: str = "", **details: Any) -> Project:
    project = lock(project)
    facts = queries.facts_of(project)
    saving = details | (
        {"classes": queries.in_words(details["classes"])} if "classes" in details else {}
    )
    versions.check(version, facts, saving)
    _apply(project, details)
    audit.record(actor, "project.changed", project)
    return project


def _apply(project: Project, details: Mapping[str, Any]) -> None:
    question = project.questions.get()
    for name in details.keys() & {"title", "description", "access"}:
        setattr(project, name, details[name])
    project.save()
    if details.keys() & {"access", "team"}:
        _choose_team(project, details.get("team"))
    for name in details.keys() & {"may_turn", "gate_length", "pass_mark"}:
        setattr(question, name, details[name])
    question.title = details.get("question", question.title)
    question.gate_mistakes = question.gate_length * (100 - question.pass_mark) // 100
    question.save(update_fields=["title", "may_turn", "gate_length", "pass_mark", "gate_mistakes"])
    if "classes" in details:
        classes.change_classes(project, question, [Choice(*each) for each in details["classes"]])


def _choose_team(project: Project, team_id: int | None) -> None:
    teams: Sequence[Team] = []
    if project.access == Access.TEAM:
        own = queries.teams_for(project)
        teams = list(own.filter(pk=team_id) if team_id else own.filter(projects=project))
        if not teams:
            raise ValidationError({"team": _("Choose a team that the project’s owner leads.")})
    project.teams.set(teams)


@transaction.atomic
def set_state(actor: User | None, project: Project, state: State) -> None:
    """Open it or pause it. Frames that were dealt before a pause still count."""
    project = lock(project)
    if project.state == state:
        return
    if state == State.PAUSED and project.state == State.DRAFT:
        raise Refused(_("This project has not opened yet."), "not_open")
    if state == State.OPEN and (obstacle := queries.obstacle_to_opening(project)):
        raise Refused(obstacle, "not_ready")
    project.state = state
    project.save(update_fields=["state"])
    audit.record(actor, "project.opened" if state == State.OPEN else "project.paused", project)


@transaction.atomic
def renew_link(actor: User, project: Project) -> None:
    """Everyone who came by the old link is shut out until they follow the new one."""
    project = lock(project)
    project.code = new_code()
    project.save(update_fields=["code"])
    project.guests.clear()
    audit.record(actor, "project.link_renewed", project)


def join(user: User, project: Project) -> None:
    project.guests.add(user)


@transaction.atomic
def match_examples(project: Project, given_class: str, class_number: int | None) -> None:
    """Give a class to the unmatched examples that go by a name. None removes them."""
    project = lock(project)
    if class_number is None:
        _remove(project, classes.unmatched(project).filter(given_class=given_class))
    else:
        classes.match(project, {given_class: class_number})


@transaction.atomic
def decide(actor: User, picture: Picture, label: int | None, version: str = "") -> None:
    """Settle a picture by the owner's word. None gives it back to the crowd."""
    project = lock(picture.project)
    question = project.questions.get()
    if picture.is_example or project.state == State.DRAFT:
        message = _("Only a picture that players have been asked about can be decided.")
        raise Refused(message, "not_asked")
    if label not in (None, *range(len(question.classes))):
        raise Refused(_("The project has no such class."), "no_such_class")
    if not (cell := Cell.objects.filter(pictures=picture).first()):
        raise Refused(_("This picture has been removed."), "removed")
    versions.check(version, [queries.decision_of(cell, question)], {"decision": label})
    if label != cell.reference:
        consensus.decide(question.pk, {cell.pk: label}, LabelSource.OWNER, actor)


@transaction.atomic
def remove_picture(actor: User, picture: Picture) -> None:
    """With its copies."""
    project, cell = lock(picture.project), Cell.objects.get(pk=picture.cell_id)
    if cell.pool:
        _retire_example(project, cell)
    _remove(project, project.pictures.filter(cell=cell))
    audit.record(actor, "project.picture_removed", project)


def _remove(project: Project, pictures: QuerySet[Picture]) -> None:
    for cells in batches(set(pictures.values_list("cell", flat=True)), 500):
        copies = project.pictures.filter(cell__in=cells)
        for name in copies.values_list("file", flat=True):
            transaction.on_commit(partial(default_storage.delete, name), robust=True)
        copies.delete()
        forget_cells(project, cells)


def _retire_example(project: Project, cell: Cell) -> None:
    left = pool_sizes(project.pk, drawn=cell.is_drawn)[cell.pool, cell.reference or 0]
    if left == 1 and cell.pool != Pool.HARD and project.state != State.DRAFT:
        message = _("The game needs this example. Upload more of its class before you remove it.")
        raise Refused(message, "last_example")
    assign_pools({cell.pk: Pool.RETIRED})
    take_out_of_rounds(project.pk, cell.pk)


def forget_cells(project: Project, cell_ids: Sequence[int]) -> None:
    """Without their digests, the same pictures can be uploaded again."""
    consensus.drop(project.pk, cell_ids)
    Cell.objects.filter(pk__in=cell_ids).update(digest="")


@transaction.atomic
def delete_project(actor: User, project: Project) -> None:
    """It is gone for everyone at once. A worker then erases its pictures and its words."""
    project = lock(project)
    project.state = State.DELETED
    project.save(update_fields=["state"])
    audit.record(actor, "project.deleted", project)
    wake("projects.erase")
