"""A site's past, written by SQL in seconds rather than played in days. Runs inside the site.

Players, teams, slides and frames grow with the cells. The past has no tiles.
"""

from collections.abc import Sequence
from typing import Any

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Max, Model
from django.utils import timezone

from gameserver.accounts.models import Clinic
from gameserver.cells.models import Cell, Pool
from gameserver.diagnosis.models import Diagnosis, Ending, Phase, Reading, Status
from gameserver.diagnosis.ranking import worklist_rank
from gameserver.game.models import Frame, FrameScore, Player, Stage, Team, Vote
from gameserver.game.rewards.totals import update_totals
from gameserver.questions.models import THIN
from gameserver.slides.models import Image, Slide, SlideCell
from harness.seeding import SLIDE_CELLS

_VOTES_PER_CELL = 5
_FRAME, _CONTROLS = 24, 5
_TEAM = 25


@transaction.atomic
def add_history(cells: int) -> None:
    """Call it on a site that has its people and one judged slide."""
    if connection.vendor == "postgresql":
        _execute("SET LOCAL session_replication_role = replica")  # Foreign keys go unchecked.
    players = list(Player.objects.order_by("pk").values_list("pk", flat=True))
    first_cell = _add_slides(cells)
    frames = cells * _VOTES_PER_CELL // _FRAME
    first_frame = _add_frames(frames, players)
    _add_votes(frames, first_frame, players, cells, first_cell)
    for start in range(0, len(players), 2 * _TEAM):
        team = Team.objects.create(name=f"Simulated {start}", leader_id=players[start])
        team.members.set(players[start : start + _TEAM])
    for start in range(0, len(players), 500):
        update_totals({(player, timezone.localdate()) for player in players[start : start + 500]})


def _add_slides(cells: int) -> int:
    """Finished ones. Returns the id of their first cell."""
    clinic, reading = Clinic.objects.get(), Reading.objects.earliest("slide")
    slides = Slide.objects.bulk_create(
        Slide(clinic=clinic, accession=f"PAST-{number}") for number in range(cells // SLIDE_CELLS)
    )
    images = Image.objects.bulk_create(Image(slide=slide, name="past") for slide in slides)
    reading.phase, reading.ending, reading.check_at = Phase.FINISHED, Ending.COMPLETE, None
    for reading.slide in slides:
        reading.rank = worklist_rank(reading)
        reading.save(force_insert=True)
    first = _next_id(Cell)
    cell, slide = f"{first} + i", f"{slides[0].pk} + i / {SLIDE_CELLS}"
    _fill(Cell, cells, id=cell, clinic=clinic.pk, batch=slide, shuffle=0.5, settled="FALSE")
    image = f"{images[0].pk} + i / {SLIDE_CELLS}"
    _fill(
        SlideCell,
        cells,
        cell=cell,
        slide=slide,
        image=image,
        x=0,
        y=0,
        radius=0,
        is_admitted="TRUE",
    )
    _fill(Diagnosis, cells, cell=cell, slide=slide, status=f"'{Status.SURE}'", infected="FALSE")
    return first


def _add_frames(frames: int, players: Sequence[int]) -> int:
    """Today's, dealt to each player in turn. Returns the id of the first."""
    first, is_sqlite = _next_id(Frame), connection.vendor == "sqlite"
    whose = {"player": f"{players[0]} + i % {len(players)}", "number": f"1 + i / {len(players)}"}
    _fill(
        Frame,
        frames,
        id=f"{first} + i",
        key="lower(hex(randomblob(16)))" if is_sqlite else "gen_random_uuid()",
        mode="'play'",
        stage=int(Stage.DONE),
        layout="'[]'",
        answers="'[]'",
        **dict.fromkeys(["dealt_at", "expires_at", "answered_at"], "CURRENT_TIMESTAMP"),
        **whose,
    )
    _fill(
        FrameScore,
        frames,
        frame=f"{first} + i",
        date=f"'{timezone.localdate()}'",
        **{"frames": 1, "infected_controls": 2, "infected_net": 2, "healthy_controls": 3},
        healthy_net=f"3 - i % {len(players)} % 97 / (1 + i / {len(players)} * 3 + 24)",
        **{"agreed": _FRAME - _CONTROLS, "cleared": _FRAME - _CONTROLS},
        **whose,
    )
    _execute(
        "UPDATE game_player SET frames_answered = "
        "(SELECT MAX(number) FROM game_frame WHERE player_id = user_id)"
    )
    return first


def _add_votes(
    frames: int, first_frame: int, players: Sequence[int], cells: int, first_cell: int
) -> None:
    """All right. Each player reads a run of cells that overlaps the next players'."""

    def cast_in(size: int) -> dict[str, str]:
        player = f"{players[0]} + i / {size} % {len(players)}"
        return {"frame": f"{first_frame} + i / {size}", "player": player}

    real = _FRAME - _CONTROLS
    start = f"i / {real} % {len(players)} * {cells // len(players)}"
    cell = f"{first_cell} + ({start} + i / {real * len(players)} * {real} + i % {real}) % {cells}"
    _fill(Vote, frames * real, cell=cell, answer="'healthy'", is_control="FALSE", **cast_in(real))
    controls = Cell.objects.filter(pool=Pool.CONTROL, question=THIN).values_list("pk", "reference")
    _execute(
        "CREATE TEMPORARY TABLE controls (place INTEGER PRIMARY KEY, cell BIGINT, answer TEXT)"
    )
    for place, (control, infected) in enumerate(controls):
        answer = "infected" if infected else "healthy"
        _execute(f"INSERT INTO controls VALUES ({place}, {control}, '{answer}')")
    chosen = (
        f"FROM controls WHERE place = (i + i / {_CONTROLS * len(players)} * 37) % {len(controls)}"
    )
    _fill(
        Vote,
        frames * _CONTROLS,
        cell=f"(SELECT cell {chosen})",
        answer=f"(SELECT answer {chosen})",
        is_control="TRUE",
        **cast_in(_CONTROLS),
    )


def _fill(model: type[Model], rows: int, **expressions: object) -> None:
    """Insert rows whose fields are SQL expressions of the row's number `i`, or else defaults."""
    fields: list[Any] = [
        field for field in model._meta.concrete_fields if field.name != "id" or "id" in expressions
    ]
    values = [
        str(expressions[f.name]).replace("%", "%%") if f.name in expressions else "%s"
        for f in fields
    ]
    with connection.cursor() as cursor:
        defaults = [
            field.get_db_prep_save(field.get_default(), cursor.db)
            for field in fields
            if field.name not in expressions
        ]
        columns = ", ".join(f'"{field.column}"' for field in fields)
        cursor.execute(
            f"WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {rows - 1}) "
            f"INSERT INTO {model._meta.db_table} ({columns}) SELECT {', '.join(values)} FROM n",
            defaults,
        )
    if "id" in expressions:
        for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
            _execute(statement)


def _next_id(model: type[Model]) -> int:
    return int(model._default_manager.aggregate(last=Max("pk", default=0))["last"]) + 1


def _execute(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement)
