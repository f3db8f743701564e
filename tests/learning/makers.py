from datetime import timedelta

from django.utils import timezone

from fixtures.drawing import draw_cell
from gameserver.cells import library
from gameserver.game.answering import answer_frame
from gameserver.game.dealing import deal
from gameserver.game.models import LABELS, Mode
from gameserver.questions.models import THIN, class_count
from vision.tiles import encode_tile, render_tile


def add_drawn(kind, count, pool, *, infected=False, drawn=False):
    """Library cells that show this kind of the field guide. Returns their ids."""
    cells = [draw_cell(kind, 500 + number) for number in range(count)]
    tiles = [encode_tile(render_tile(cell, cell.any(axis=2).astype("B"))) for cell in cells]
    crops = [
        library.Crop("", f"{kind} {pool} {drawn} {n}", "", infected, tile, 0.5)
        for n, tile in enumerate(tiles)
    ]
    ids = [cell.pk for cell in library.add_crops(crops, drawn=drawn)]
    library.assign_pools(dict.fromkeys(ids, pool))
    return ids


def answers_to(frame, is_wrong=lambda slot: False):
    """Right, but for the slots that are named. A slide's cell counts as healthy."""
    classes = class_count(frame.question_id)
    names = [str(n) for n in range(classes)] or list(LABELS)[:2]
    return [names[(int(slot.label or 0) + is_wrong(slot)) % len(names)] for slot in frame.slots]


def read_frame(user, mode=Mode.PRACTICE, question=THIN, is_wrong=lambda slot: False):
    frame = deal(user, mode, question=question)
    return answer_frame(user, frame.key, answers_to(frame, is_wrong))


def finish_exam(exam, is_wrong=lambda slot: False):
    while exam.refresh_from_db() or not exam.finished_at:
        read_frame(exam.skill.player.user, Mode.EXAM, exam.skill.question_id, is_wrong)
    return exam


def days_on(days):
    return timezone.now() + timedelta(days=days)
