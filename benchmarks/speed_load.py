"""Players at the paper's pace on PostgreSQL, Redis and Celery, and the most that the site holds."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.report import Figure, print_figures, print_table
from benchmarks.speed.crowd import Run, frames_for, run_crowd
from benchmarks.speed.sites import cpu_seconds, family, load_library, parser_for, stock
from harness.sites import Site, scaled_site

_MOST_MS, _MOST_LAG = 150, 2
_HALVINGS = 4
_REACH = 3  # The search goes up to this many times the first run's players.


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--players", type=int, default=400)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--step-seconds", type=int, default=60, help="0 leaves out the search")
    parser.add_argument(
        "--three-requests", action="store_true", help="deal, fetch the image and answer apart"
    )
    options = parser.parse_args()
    with TemporaryDirectory(prefix="ringhunt-") as folder, scaled_site(Path(folder)) as (site, *_):
        load_library(site, options.library)
        site.call("harness.seeding.add_people", _REACH * options.players)
        sessions = site.call("harness.seeding.sign_in_players")
        site.compose()
        stock(site, frames_for(options.players, options.seconds))
        cpu, answered = _cpu_by_service(site), _frames_answered(site)
        play = partial(run_crowd, site, three_requests=options.three_requests)
        run = play(sessions[: options.players], options.seconds)
        answered = _frames_answered(site) - answered
        costs = [
            Figure(f"CPU for a frame: {name}", f"{1000 * (seconds - cpu[name]) / answered:.1f} ms")
            for name, seconds in _cpu_by_service(site).items()
        ]
        print_figures(
            f"{run.players} simulated players for {run.seconds} s on PostgreSQL, Redis and Celery",
            run.figures(_MOST_MS, _MOST_LAG) + costs,
        )
        if options.step_seconds:
            _print_search(_search(site, play, sessions, run, options.step_seconds))


def _search(
    site: Site,
    play: Callable[[Sequence[str], int], Run],
    sessions: Sequence[str],
    first: Run,
    seconds: int,
) -> list[Run]:
    """Halve the gap between a crowd that the site holds and one that it does not."""
    runs = [first]
    held, too_many = 0, len(sessions)
    for _ in range(_HALVINGS):
        if runs[-1].holds(_MOST_MS, _MOST_LAG):
            held = runs[-1].players
        else:
            too_many = runs[-1].players
        players = (held + too_many) // 2
        stock(site, frames_for(players, seconds))
        runs.append(play(sessions[:players], seconds))
    return runs


def _print_search(runs: Sequence[Run]) -> None:
    most = max((run.players for run in runs if run.holds(_MOST_MS, _MOST_LAG)), default=0)
    print(f"## The most that it holds: {most} players\n")
    print_table(
        ["Players", "Seconds", "Requests, p95", "Errors", "Diagnoses behind, p95"],
        [
            (
                run.players,
                run.seconds,
                f"{run.slow_ms:.0f} ms",
                run.errors,
                f"{run.usual_lag:.1f} s",
            )
            for run in runs
        ],
    )


def _frames_answered(site: Site) -> int:
    return int(site.sql("SELECT SUM(frames_answered) FROM game_player")[0][0])


def _cpu_by_service(site: Site) -> dict[str, float]:
    ((writer,),) = site.sql("SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'")
    parents = {name: process.pid for name, process in site.processes.items()}
    parents["PostgreSQL"] = psutil.Process(writer).ppid()
    return {name: cpu_seconds(family(pid)) for name, pid in parents.items()}


if __name__ == "__main__":
    main()
