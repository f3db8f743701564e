"""What `learning.teaching` runs on a site of its own. Every player is simulated."""

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

import numpy as np
from scipy.stats import spearmanr

from benchmarks.learning.dark_spots import Script, darkness_of
from benchmarks.report import Figure
from fusion.simulated import Voter, draw_voters
from gameserver.accounts.models import SiteSettings, User
from gameserver.cells.models import REVEALED, Cell, Pool
from gameserver.game.answering import answer_frame
from gameserver.game.dealing import deal
from gameserver.game.gate import gate_state, restart_gate
from gameserver.game.lessons.hard_cells import find_hard_cells
from gameserver.game.models import Answer, Exam, Frame, Lesson, Level, Mode, Slot
from gameserver.game.players import skill_of
from gameserver.game.practice.exams import start_exam
from gameserver.game.practice.ratings import rating_of
from gameserver.jobs.database import prepare_database
from gameserver.jobs.owed import run_owed
from gameserver.machine.library import load_library
from gameserver.refusal import Refused
from gameserver.simulation.eyes import Eyes
from gameserver.simulation.sample import load_drawn_hard_cells
from harness.data import LIBRARY, disputed_names

Reader = Callable[[Frame], Sequence[str]]

_PLAYERS, _ROUNDS, _ROUNDS_BETWEEN_CHORES = 20, 60, 5
_CLASSES, _RATED, _PRACTICE_FRAMES = 6, 50, 16  # 192 cells each.
_THRESHOLDS = np.arange(0.1, 0.9, 0.05)


def run(seed: int) -> tuple[list[Figure], list[Figure]]:
    prepare_database()
    random.seed(seed)
    rng = np.random.default_rng(seed)
    load_library([LIBRARY])
    SiteSettings.objects.update(min_seconds_per_frame=0)
    load_drawn_hard_cells()
    script = _script_for_the_gate()
    before = _script_figures(script)
    eyes, disputed = _second_readers(rng)
    _let_the_crowd_play(eyes, rng)
    return [*before, *_pool_figures(disputed), *_advanced_figures(script)], _rating_figures(
        eyes, rng
    )


def _newcomer() -> User:
    return User.objects.create_user(f"simulated-{User.objects.count()}", is_simulated=True)


def _play(user: User, mode: Mode, read: Reader) -> Frame:
    frame = deal(user, mode)
    return answer_frame(user, frame.key, read(frame))


def _take_gate(user: User, read: Reader) -> bool:
    while not ((state := gate_state(skill_of(user))).passed or state.failed):
        _play(user, Mode.GATE, read)
    return state.passed


def _sit(level: Level, read: Reader) -> Exam:
    exam = start_exam(user := _newcomer(), level=level)
    while not Exam.objects.get(pk=exam.pk).finished_at:
        _play(user, Mode.EXAM, read)
    return Exam.objects.get(pk=exam.pk)


def _script_for_the_gate() -> Script:
    """Its threshold lies midway between the two labels of one draw of the gate."""
    user, seen = _newcomer(), list[tuple[float, bool]]()

    def read(frame: Frame) -> list[Answer]:
        labels = [bool(slot.label) for slot in frame.slots]
        seen.extend(zip(darkness_of(frame), labels, strict=True))
        return [Answer.INFECTED if label else Answer.HEALTHY for label in labels]

    _take_gate(user, read)
    healthy, infected = ([dark for dark, label in seen if label == each] for each in (False, True))
    return Script(float(np.sqrt(np.quantile(healthy, 0.99) * min(infected))))


def _outcome(exam: Exam) -> str:
    verdict = "passes" if exam.passed else "fails"
    return f"{verdict}: sensitivity {exam.sensitivity:.0%}, specificity {exam.specificity:.0%}"


def _script_figures(script: Script) -> list[Figure]:
    drawn = _sit(Level.ADVANCED, script.read)
    return [
        Figure(
            "The script at the gate", "passes" if _take_gate(_newcomer(), script.read) else "fails"
        ),
        Figure("At the exam", _outcome(_sit(Level.BASIC, script.read))),
        Figure("At the advanced exam, on drawn cells", _outcome(drawn), "fails", not drawn.passed),
    ]


def _second_readers(rng: np.random.Generator) -> tuple[Eyes, set[int]]:
    """They see the opposite of the published label in every disputed cell."""
    names, eyes = disputed_names(), Eyes(rng)
    rows = Cell.objects.order_by("pk").values_list("pk", "name", "reference")
    flipped = {cell: not label for cell, name, label in rows if PurePosixPath(name).name in names}
    eyes.tell(flipped)
    return eyes, set(flipped)


def _reader(eyes: Eyes, voter: Voter) -> Reader:
    return lambda frame: eyes.read(voter, frame.key)


def _let_the_crowd_play(eyes: Eyes, rng: np.random.Generator) -> None:
    """With no slide waiting, so that frames have room for nominees."""
    crowd = [(_newcomer(), _reader(eyes, voter)) for voter in draw_voters(_PLAYERS, rng)]
    for user, read in crowd:
        while not _take_gate(user, read):
            restart_gate(user)
    for number in range(_ROUNDS):
        if number % _ROUNDS_BETWEEN_CHORES == 0:
            find_hard_cells()
        for user, read in crowd:
            with suppress(Refused):  # They may have been sent back to practice.
                _play(user, Mode.PLAY, read)
        run_owed("game.")
    find_hard_cells()


def _pool_figures(disputed: set[int]) -> list[Figure]:
    hard = dict(Cell.objects.filter(pool=Pool.HARD).values_list("pk", "reference"))
    asked = set(Cell.objects.filter(nominee__isnull=False).values_list("pk", flat=True))
    infected, doubted = sum(map(bool, hard.values())), len(disputed & hard.keys())
    drawn = Cell.objects.filter(pool=Pool.HARD, is_drawn=True).count()
    return [
        Figure(
            f"Hard cells after {_PLAYERS} players' {_ROUNDS} frames",
            f"{infected} infected, {len(hard) - infected} healthy; {drawn} drawn",
        ),
        Figure("Disputed among the nominees", f"{len(disputed & asked)} of {len(asked)}"),
        Figure(
            "Disputed in the pool",
            f"{doubted} of {len(hard)}",
            "≤ 2%",
            doubted <= 0.02 * (len(hard) - drawn),
        ),
    ]


def _advanced_figures(script: Script) -> list[Figure]:
    exam = _sit(Level.ADVANCED, script.read)
    tuned = [_sit(Level.ADVANCED, Script(each).read) for each in _THRESHOLDS]
    best = max(tuned, key=lambda each: (each.passed, each.score))
    return [
        Figure("The script at the advanced exam", _outcome(exam), "fails", not exam.passed),
        Figure(f"The best of {len(tuned)} thresholds", _outcome(best), "fails", not best.passed),
    ]


def _rating_figures(eyes: Eyes, rng: np.random.Generator) -> list[Figure]:
    """One class of fifty is a small sample, so each figure is the mean of several."""
    crowds: dict[str, Callable[[], tuple[list[Reader], list[float]]]] = {
        "The usual simulated players": lambda: _usual_players(eyes, rng),
        "Players who know a cell or guess": lambda: _knowing_players(rng),
    }
    figures = []
    for name, draw in crowds.items():
        found = np.array([_rank_correlation(*draw()) for _ in range(_CLASSES)])
        measured = f"{found.mean():.3f} ({found.min():.2f} to {found.max():.2f})"
        figures.append(Figure(name, measured, "≥ 0.85", bool(found.mean() >= 0.85)))
    return figures


def _usual_players(eyes: Eyes, rng: np.random.Generator) -> tuple[list[Reader], list[float]]:
    voters = draw_voters(_RATED, rng)
    skills = [voter.sensitivity + voter.specificity for voter in voters]
    return [_reader(eyes, voter) for voter in voters], skills


def _knowing_players(rng: np.random.Generator) -> tuple[list[Reader], list[float]]:
    """A player knows a cell with odds of exp(their skill less its difficulty)."""
    cells = Cell.objects.filter(pool__in=REVEALED).order_by("pk").values_list("pk", "pool")
    difficulty = {cell: rng.normal(0 if pool == Pool.HARD else -2.5, 1) for cell, pool in cells}

    def answer(skill: float, slot: Slot) -> Answer:
        knows = rng.logistic() < skill - difficulty[slot.cell]
        return Answer.INFECTED if (slot.label if knows else rng.random() < 0.5) else Answer.HEALTHY

    def reader(skill: float) -> Reader:
        return lambda frame: [answer(skill, slot) for slot in frame.slots]

    skills = rng.normal(0.5, 1, _RATED).tolist()
    return list(map(reader, skills)), skills


def _rank_correlation(readers: Sequence[Reader], skills: Sequence[float]) -> float:
    """The cells start unrated, and the players practise side by side."""
    Lesson.objects.update(rating=None, deviation=None)
    users = [_newcomer() for _ in readers]
    for _ in range(_PRACTICE_FRAMES):
        for user, read in zip(users, readers, strict=True):
            _play(user, Mode.PRACTICE, read)
    return float(spearmanr([rating_of(skill_of(user)).value for user in users], skills).statistic)
