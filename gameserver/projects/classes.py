"""A project's classes, and giving its examples theirs. Callers hold the project's lock."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from fusion.identifiers import key_of
from gameserver.cells.actions import append_labels
from gameserver.cells.library import assign_pools, share_out
from gameserver.cells.models import LabelSource, Pool
from gameserver.consensus.models import Pile
from gameserver.consensus.queries import pictures_of
from gameserver.game.models import Frame, Stage
from gameserver.projects.models import Picture
from gameserver.questions.models import MOST_CLASSES, Choice, Project, Question, State
from gameserver.refusal import Refused


def class_key(name: str) -> str:
    """Equal for a class and for a folder named after it, such as `White cell` and `white_cell`."""
    return key_of(re.sub(r"(?<=\w)[_-]+(?=\w)", " ", name))


def labels_by_key(question: Question) -> dict[str, int]:
    return {class_key(choice.name): label for label, choice in enumerate(question.choices)}


def check_classes(classes: Sequence[Choice]) -> None:
    keys = {class_key(choice.name) for choice in classes} - {""}
    if not 2 <= len(classes) <= MOST_CLASSES:
        message = _("A question needs from 2 to %(most)d classes.") % {"most": MOST_CLASSES}
    elif len(keys) < len(classes):
        message = _("Each class needs a name of its own.")
    else:
        return
    raise ValidationError({"classes": message})


def change_classes(project: Project, question: Question, classes: Sequence[Choice]) -> None:
    """Examples follow their class by its name, or by its place if it was renamed."""
    check_classes(classes)
    moves = _moves(question.choices, classes)
    is_rewording = list(moves.items()) == [(label, label) for label in range(len(classes))]
    if not is_rewording and project.state != State.DRAFT:
        message = _(
            "Once a project has opened, its classes can be reworded, "
            "but not added, removed or moved."
        )
        raise ValidationError({"classes": message})
    question.classes = classes
    question.save(update_fields=["classes"])
    if not is_rewording:
        _move_examples(project, moves)
        Frame.objects.filter(stage=Stage.OPEN, question=question).update(stage=Stage.EXPIRED)
        Pile.objects.filter(question=question).update(shares=None)
        pictures_of(question.pk).update(counts=[0] * len(classes))
    match_by_name(project)


def _moves(old: Sequence[Choice], new: Sequence[Choice]) -> dict[int, int | None]:
    before, after = ([class_key(choice.name) for choice in each] for each in (old, new))
    moves: dict[int, int | None] = {}
    for label, key in enumerate(before):
        if key in after:
            moves[label] = after.index(key)
        elif len(after) != len(before) or after[label] in before:
            moves[label] = None
        else:  # It was renamed, unless its place has gone to something like another class.
            is_anothers = key not in after[label] and any(
                each in after[label].split() for each in before
            )
            moves[label] = None if is_anothers else label
    return moves


def _move_examples(project: Project, moves: Mapping[int, int | None]) -> None:
    examples = project.pictures.filter(is_example=True, cell__reference__isnull=False)
    labels = {
        cell: moves[old or 0] for cell, old in examples.values_list("cell", "cell__reference")
    }
    append_labels(labels, LabelSource.OWNER)
    assign_pools({cell: Pool.NONE for cell, label in labels.items() if label is None})


def given_class(question: Question, path: str) -> str:
    """The nearest folder that names a class, or else the nearest. A zip counts as a folder."""
    folders = [
        re.sub(r"(?i)\.zip$", "", part) for part in reversed(PurePosixPath(path).parent.parts)
    ]
    known = labels_by_key(question)
    return next(
        (each for each in folders if class_key(each) in known), folders[0] if folders else ""
    )


def unmatched(project: Project) -> QuerySet[Picture]:
    """The examples that have no class yet."""
    return project.pictures.filter(is_example=True, cell__reference=None)


def match_by_name(project: Project) -> None:
    known = labels_by_key(project.questions.get())
    names = unmatched(project).values_list("given_class", flat=True).distinct()
    match(project, {name: known[class_key(name)] for name in names if class_key(name) in known})


def match(project: Project, labels: Mapping[str, int]) -> None:
    """Give a class to the unmatched examples of each of these folders, or names in a table."""
    question = project.questions.get()
    if not set(labels.values()) <= set(range(len(question.classes))):
        raise Refused(_("The project has no such class."), "no_such_class")
    rows = unmatched(project).filter(given_class__in=labels).values_list("cell", "given_class")
    cells = {cell: labels[name] for cell, name in rows.order_by("pk")}
    append_labels(cells, LabelSource.OWNER)
    share_out(question.pk, cells, drawn=project.is_sample)
