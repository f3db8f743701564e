"""Requests through the whole of Django, timed from inside the site."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.test import Client

from benchmarks.speed.eyes import Eyes
from benchmarks.speed.history import add_history
from gameserver.accounts.models import User
from gameserver.cells.models import Cell
from gameserver.game.models import Player, Vote
from gameserver.jobs.models import Failure
from gameserver.jobs.owed import run_owed
from gameserver.simulation.sample import load_drawn_library
from harness import seeding

_CELLS_PER_PLAYER = 200
_PLAYING = 10


def build_site(cells: int) -> tuple[int, int, int]:
    """Returns how many cells, votes and players it has."""
    settings.STATIC_ROOT.mkdir()
    call_command("migrate", verbosity=0)
    load_drawn_library()
    seeding.add_people(max(cells // _CELLS_PER_PLAYER, _PLAYING))
    seeding.keep_waiting(2 * seeding.SLIDE_CELLS)
    _work()
    add_history(cells)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # As autovacuum would have done along the way.
    _work()
    return Cell.objects.count(), Vote.objects.count(), Player.objects.count()


def time_round() -> dict[str, list[float]]:
    """Ten players each play a frame and look at the leaderboards, and the workers catch up."""
    seconds: dict[str, list[float]] = defaultdict(list)

    def timed(name: str, action: Callable[[], Any]) -> Any:
        began = time.perf_counter()
        result = action()
        seconds[name].append(time.perf_counter() - began)
        return result

    def call(name: str, client: Client, path: str, body: Any = None) -> Any:
        send = (
            client.get
            if body is None
            else partial(client.post, data=body, content_type="application/json")
        )
        response = timed(name, partial(send, f"/api/v1/{path}"))
        if response.status_code != 200:
            raise RuntimeError(f"{path} answered {response.status_code}: {response.content[:300]}")
        return response.json()

    users = list(User.objects.filter(player__isnull=False).order_by("pk"))
    clinician = seeding.signed_in(User.objects.get(role="clinician"))
    eyes = _eyes()
    for user, voter in zip(users[:: len(users) // _PLAYING], eyes.voters, strict=False):
        client = seeding.signed_in(user)
        key = call("Dealing", client, "frames/", {})["id"]
        call("Submitting", client, f"frames/{key}/answer/", {"answers": eyes.read(voter, key)[0]})
        call("The leaderboard of players", client, "leaderboard/players/?period=all")
        call("The leaderboard of teams", client, "leaderboard/teams/?period=all")
        # A page that both sizes fill.
        call("The worklist", clinician, "slides/?page_size=50")
    timed("The workers, after ten frames", _work)
    return seconds


@cache
def _eyes() -> Eyes:
    return Eyes(connection, _PLAYING)


def _work() -> None:
    run_owed("game.", "diagnosis.")
    if failure := Failure.objects.first():
        raise RuntimeError(f"{failure.task} failed: {failure.error}")
