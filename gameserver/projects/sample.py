"""The small drawn project of a first start."""

from django.db import transaction

from fixtures.shapes import SHAPES, draw_bacteria
from gameserver.projects import actions, reading
from gameserver.projects.models import folder_of
from gameserver.questions.models import MALARIA, Access, Choice, Project, State
from vision.pictures import shown

_EXAMPLES, _PICTURES = 15, 12  # Of each class.
_CLASSES = [
    Choice("Round", "Small balls, alone or in short chains."),
    Choice("Rod", "Straight sticks with rounded ends."),
    Choice("Spiral", "Thin, wavy threads."),
]


def create_sample_project() -> None:
    """Once for a site: a sample that was deleted stays deleted."""
    if Project.objects.filter(owner=None).exclude(pk=MALARIA).exists():
        return
    examples = {
        f"{shape}/{n + 1:02}.jpg": draw_bacteria(shape, n)
        for shape in SHAPES
        for n in range(_EXAMPLES)
    }
    pictures = {
        f"slide-{n + 1:02}.jpg": draw_bacteria(SHAPES[n % len(SHAPES)], _EXAMPLES + n)
        for n in range(_PICTURES * len(SHAPES))
    }
    tiles = {name: shown(data) for name, data in (examples | pictures).items()}
    with transaction.atomic():
        project = actions.create_project(
            None,
            title="Sample project (drawn bacteria)",
            description="These pictures are drawn. They show how a project of your own would play.",
            question="What shape are these bacteria?",
            classes=_CLASSES,
            may_turn=True,
            gate_length=12,
            access=Access.SITE,
        )
        for files in (examples, pictures):
            items = [
                reading.Item(name, name, data, f"{folder_of(project.pk)}/{name.replace('/', '-')}")
                for name, data in files.items()
            ]
            for item in items:
                reading.store_file(item)
            own = [tiles[name] for name in files]
            reading.take_pictures(project, items, own, is_examples=files is examples)
        actions.set_state(None, project, State.OPEN)
