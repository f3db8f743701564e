"""Projects of plain coloured pictures. A picture's name starts with its class."""

import io
import itertools

from django.core.files.base import ContentFile
from django.utils import timezone
from PIL import Image

from gameserver.game.answering import answer_frame
from gameserver.game.dealing import deal
from gameserver.game.models import Mode, Skill
from gameserver.game.players import player_of
from gameserver.projects import actions, reading
from gameserver.projects.models import Picture, folder_of
from gameserver.questions.models import Choice, State
from gameserver.refusal import Refused
from gameserver.simulation.trial import zipped
from tests.factories import client_for, configure, make_user, work
from vision.pictures import shown

CLASSES = ["red", "green", "blue"]
_numbers = itertools.count(1)


def png(colour="red", size=(30, 20), mode="RGB"):
    """No two have the same pixels."""
    picture, number = Image.new("RGB", size, colour), next(_numbers)
    for place in range(14):
        picture.putpixel((place, 0), (255 * (number >> place & 1),) * 3)
    picture.convert(mode).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def make_owner(username=None):
    return make_user(username, may_own_projects=True)


def make_project(owner=None, examples=30, pictures=9, state=State.OPEN, **details):
    """With so many examples of each class, and so many pictures in all."""
    details = {"title": "Colours", "question": "Which colour?", "access": "site"} | details
    classes = [Choice(name, f"It is {name}.") for name in CLASSES]
    project = actions.create_project(owner or make_owner(), **{"classes": classes} | details)
    known = {f"{name}/{n}.png": png(name) for name in CLASSES for n in range(examples)}
    asked = {f"{CLASSES[n % 3]}/{n}.png": png(CLASSES[n % 3]) for n in range(pictures)}
    folder = folder_of(project.pk)
    for files in (known, asked):
        items = [
            reading.Item(n, n, data, f"{folder}/{next(_numbers)}") for n, data in files.items()
        ]
        for item in items:
            reading.store_file(item)
        tiles = list(map(shown, files.values()))
        reading.take_pictures(project, items, tiles, is_examples=files is known)
    if state != State.DRAFT:
        actions.set_state(None, project, State.OPEN)
    configure(min_seconds_per_frame=0)
    project.refresh_from_db()
    return project


def address(project, rest=""):
    return f"/api/v1/projects/{project.pk}/{rest}"


def upload(project, kind, files, *, as_zip=False):
    """Send {path: bytes} as its owner, let the worker read them, and give the project as it is."""
    client = client_for(project.owner)
    files = {"all.zip": zipped(files.items())} if as_zip else files
    sent = {"files": [ContentFile(data, "file") for data in files.values()], "paths": list(files)}
    reply = client.post(address(project, f"{kind}/"), sent, format="multipart")
    assert reply.status_code == 202, reply.json()
    work()
    return client.get(address(project)).json()


def qualified(project, user=None):
    user = user or make_user()
    Skill.objects.create(
        player=player_of(user), question_id=project.pk, qualified_at=timezone.now()
    )
    return user


def true_answers(frame):
    names = dict(Picture.objects.filter(project=frame.question_id).values_list("cell", "name"))
    return [str(CLASSES.index(names[slot.cell].split("/")[0])) for slot in frame.slots]


def play_all(user, project, answer=true_answers, most=50):
    """Play until no frame is dealt, and return why."""
    try:
        for _ in range(most):
            frame = deal(user, Mode.PLAY, question=project.pk)
            answer_frame(user, frame.key, answer(frame))
            work()
    except Refused as refusal:
        return refusal.code
    return None
