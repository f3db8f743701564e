"""Ways to play, and cells to play on that need no slide."""

import random
from datetime import timedelta

from django.db.models import F

from gameserver.cells import queue
from gameserver.cells.actions import create_cells, set_settled
from gameserver.cells.models import Cell, QueuedCell, Tile
from gameserver.game import handover
from gameserver.game.answering import answer_frame
from gameserver.game.dealing import deal
from gameserver.game.models import Answer, Frame, Mode, Part, Player
from gameserver.jobs.owed import run_owed


def work():
    run_owed("game.", "diagnosis.")


def queue_cells(count, *, priority=0, wanted=2, stain=0.5, is_drawn=False, **entry):
    """The ids of new cells that want votes, in the order in which they should be dealt."""
    clinic = entry.get("clinic")
    cells = [Cell(clinic=clinic, stain=stain, is_drawn=is_drawn) for _ in range(count)]
    create_cells(cells, [bytes(Tile.objects.first().jpeg)] * count)
    QueuedCell.objects.bulk_create(
        [
            QueuedCell(cell=cell, priority=priority + place, wanted=wanted, **entry)
            for place, cell in enumerate(cells)
        ]
    )
    return [cell.pk for cell in cells]


def settle(labels):
    """Do to cells what `diagnosis` does when it is sure of them."""
    set_settled(labels)
    queue.withdraw(list(labels))
    handover.labels_changed(labels)
    work()


def say(infected):
    return Answer.INFECTED if infected else Answer.HEALTHY


# A reader answers one slot, given what its cell really is.
def perfect(slot, infected):
    return say(infected)


def contrary(slot, infected):
    return say(not infected)


def mediocre(slot, infected):
    """Sensitivity 75% and specificity 90%: the weak end of the simulated crowd."""
    return say(random.random() < (0.75 if infected else 0.1))


NO_LOOK = {
    "banks": lambda slot, infected: Answer.HEALTHY,
    "kills": lambda slot, infected: Answer.INFECTED,
    "guesses": lambda slot, infected: say(random.random() < 0.5),
    "abstains": lambda slot, infected: Answer.UNSURE,
}


def answers_of(frame, reader=perfect, infected=()):
    """`infected` names the slide cells that are."""
    return [reader(slot, slot.label or slot.cell in infected) for slot in frame.slots]


def finish(user, frame, reader=perfect, infected=()):
    return answer_frame(user, frame.key, answers_of(frame, reader, infected))


def play(user, frames=1, reader=perfect, infected=(), mode=Mode.PLAY):
    """Deal and answer, leaving the workers' part undone. Returns the frames."""
    return [finish(user, deal(user, mode), reader, infected) for _ in range(frames)]


def erring(count):
    """A reader whose first `count` answers are wrong."""
    left = iter(range(count))
    return lambda slot, infected: say(infected != (next(left, None) is not None))


def cells_in(frame, part):
    return [slot.cell for slot in frame.slots if slot.part == part]


def slide_cells(*frames):
    return [cell for frame in frames for cell in cells_in(frame, Part.SLIDE)]


def player(user):
    return Player.objects.select_related("user").get(pk=user.pk)


def age(frames, **interval):
    """Move frames into the past."""
    times = ("dealt_at", "expires_at", "answered_at")
    moved = {field: F(field) - timedelta(**interval) for field in times}
    Frame.objects.filter(pk__in=[frame.pk for frame in frames]).update(**moved)


def post_frame(client, mode="play", **body):
    return client.post("/api/v1/frames/", {"mode": mode, **body})


def post_answers(client, key, reader=perfect):
    answers = answers_of(Frame.objects.get(key=key), reader)
    return client.post(f"/api/v1/frames/{key}/answer/", {"answers": answers})


def refusal(response):
    assert response.status_code == 409, response.content
    assert response.json()["detail"]
    return response.json()["code"]
