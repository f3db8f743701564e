"""A project from its creation to its labels, through the API, with simulated players."""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
import requests
from tqdm import tqdm

from fusion.simulated import Strategy, Voter, draw_class_signals, draw_voters
from gameserver.accounts.models import SiteSettings, User
from gameserver.accounts.tokens import issue_token
from gameserver.consensus.models import Pile
from gameserver.consensus.queries import progress_of
from gameserver.game.models import Frame
from gameserver.jobs.database import prepare_database
from gameserver.projects.classes import class_key
from gameserver.projects.models import Picture
from gameserver.refusal import Refused
from gameserver.simulation.accuracy import Scores
from gameserver.simulation.client import Client, serving
from gameserver.simulation.players import SimulatedPlayer
from gameserver.simulation.trial import play_round, say, work, zipped
from vision.errors import Unusable
from vision.sources import walk

_TASKS = ("projects.", "game.", "consensus.")
_PASS_MARK = 60  # With twelve classes, the weakest simulated players would seldom pass at more.
_PATIENCE = 30  # Rounds in which no picture gets a vote.
_UPLOAD_BYTES = 200_000_000


class _File(NamedTuple):
    name: str
    folder: str
    data: bytes


class _Eyes:
    """Simulated players look at no pixels, but at signals drawn for each picture."""

    def __init__(self, truth: Mapping[int, int], classes: int, rng: np.random.Generator) -> None:
        signals = draw_class_signals(list(truth.values()), classes, rng)
        self._signals, self._rng = dict(zip(truth, signals, strict=True)), rng

    def read(self, voter: Voter, key: str, strategy: Strategy) -> list[str]:
        slots = Frame.objects.only("layout").get(key=key).slots
        return list(map(str, voter.choose([self._signals[slot.cell] for slot in slots], self._rng)))


def simulate_project(library: Path, cells: Path, players: int, seed: int) -> Scores:
    """Run on this process's site, which must be a new one."""
    examples, pictures = list(_files_in(library)), list(_files_in(cells))
    classes = {class_key(each.folder): each.folder for each in examples}
    for folder in sorted(
        {each.folder for each in pictures if class_key(each.folder) not in classes}
    ):
        say(f"{folder}: left out, because {library} has no folder of that name.")
    pictures = [each for each in pictures if class_key(each.folder) in classes]
    if not pictures:
        raise Refused(f"{cells} and {library} have no class folder with pictures in common.")
    prepare_database()
    random.seed(seed)
    rng, settings = np.random.default_rng(seed), SiteSettings.current()
    SiteSettings.objects.update(min_seconds_per_frame=0)
    owner = User.objects.create_user("simulated-owner", may_own_projects=True, is_simulated=True)
    with serving() as address:
        client = Client(address, issue_token(owner, "Simulation")[1])
        try:
            project = _open_project(client, list(classes.values()), examples, pictures)
        except requests.HTTPError as error:
            raise Refused(f"The project was refused: {error}") from error
        truth = _truth(project, list(classes))
        _play_out(address, project, players, _Eyes(truth, len(classes), rng), rng)
        scores = _score(client, project, list(classes))
    settings.save(update_fields=["min_seconds_per_frame"])
    return scores


def _files_in(path: Path) -> Iterator[_File]:
    """A picture's class is the folder that it lies in."""
    for source in walk(path):
        inner = PurePosixPath(source.name.removeprefix(str(path)).lstrip("/"))
        try:
            data = source.read()
        except Unusable as error:
            say(f"{source.name}: {error}")
            continue
        if folder := inner.parent.name.removesuffix(".zip"):
            yield _File(str(inner), folder, data)
        else:
            say(f"{source.name}: left out, because it is in no class folder.")


def _open_project(
    client: Client, classes: Sequence[str], examples: Sequence[_File], pictures: Sequence[_File]
) -> str:
    details = {
        "title": "Simulated project (simulated votes)",
        "question": "Which class is this?",
        "classes": [{"name": name} for name in classes],
        "access": "site",
        "pass_mark": _PASS_MARK,
    }
    project: str = client.post("/api/v1/projects/", json=details)["id"]
    base = f"/api/v1/projects/{project}/"
    for kind, files in (("examples", examples), ("pictures", pictures)):
        for part in _parts(files):
            archive = zipped((each.name, each.data) for each in part)
            client.post(f"{base}{kind}/", files={"files": (f"{kind}.zip", archive)})
    work(_TASKS)
    for problem in _listed(client, f"{base}problems/"):
        say(f"{problem['name']}: {problem['reason']}")
    for stock in client.patch(base, json={"state": "open"})["examples"]:
        if stock["too_few"]:
            say(f"{stock['name']}: too few examples for calibrated probabilities.")
    return project


def _parts(files: Sequence[_File]) -> Iterator[list[_File]]:
    ends = np.cumsum([len(each.data) for each in files]) // _UPLOAD_BYTES
    for part in np.unique(ends):
        yield [each for each, end in zip(files, ends, strict=True) if end == part]


def _label_of(name: str, classes: list[str]) -> int:
    return classes.index(class_key(PurePosixPath(name).parent.name.removesuffix(".zip")))


def _truth(project: str, classes: list[str]) -> dict[int, int]:
    rows = Picture.objects.filter(project=project).order_by("pk").values_list("cell", "name")
    return {cell: _label_of(name, classes) for cell, name in rows}


def _play_out(address: str, project: str, size: int, eyes: _Eyes, rng: np.random.Generator) -> None:
    players = []
    for number, voter in enumerate(
        tqdm(draw_voters(size, rng), "Passing the gate", unit=" players")
    ):
        players.append(SimulatedPlayer.join(address, number + 1, voter, eyes))
        players[-1].question = project
        players[-1].pass_gate()
    idle_rounds = 0
    with tqdm(desc="Playing", unit=" votes") as progress:
        while idle_rounds < _PATIENCE and progress_of(project).waiting:
            play_round(players, rng)
            work(_TASKS)
            votes = Pile.objects.get(question=project).votes
            idle_rounds = idle_rounds + 1 if votes == progress.n else 0
            progress.update(votes - progress.n)


def _score(client: Client, project: str, classes: list[str]) -> Scores:
    """An unsure picture counts by its best guess, and one without votes as wrong."""
    rows = list(_listed(client, f"/api/v1/projects/{project}/pictures/"))
    right = sum(row["class_number"] == _label_of(row["name"], classes) for row in rows)
    votes = sum(row["votes"] for row in rows)
    return Scores(len(rows), right / len(rows), None, None, None, None, votes / len(rows))


def _listed(client: Client, path: str) -> Iterator[dict[str, Any]]:
    for page in count(1):
        body = client.get(f"{path}?page_size=1000&page={page}").json()
        yield from body["results"]
        if not body["next"]:
            return
