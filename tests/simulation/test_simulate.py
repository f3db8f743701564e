"""`manage.py simulate`, run as a user runs it, on drawn cells."""

import json
import sqlite3
from contextlib import closing

import pytest

from fixtures import sample
from gameserver.simulation.accuracy import score
from gameserver.simulation.trial import zipped
from harness.sites import Site
from tests.factories import crop_png


def archive(path, files):
    path.write_bytes(zipped(files))
    return path


def folder_for(infected):
    return "Parasitized" if infected else "uninfected"


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path / "site") as site:
        yield site


def test_the_whole_job_runs_in_a_folder_of_its_own_and_is_scored(site, tmp_path):
    drawn = ((f"{folder_for(c.infected)}/{c.name}", c.png) for c in sample.library_crops())
    library = archive(tmp_path / "library.zip", drawn)
    crops = [(f"{folder_for(n < 10)}/{n}.png", crop_png(n < 10, 9000 + n)) for n in range(50)]
    cells = archive(tmp_path / "cells.zip", [*crops, ("uninfected/broken.png", b"not a picture")])
    kept = tmp_path / "kept"

    options = ["--players", "8", "--keep", kept, "--json"]
    scores = json.loads(site.manage("simulate", "--library", library, "--cells", cells, *options))

    shares = ["accuracy", "sensitivity", "specificity", "ppv", "npv"]
    assert list(scores) == ["cells", *shares, "votes_per_cell"]
    assert scores["cells"] == 50
    assert scores["accuracy"] >= 0.9
    assert scores["sensitivity"] >= 0.6
    assert not list((site.folder / "data").glob("*.sqlite3"))
    with closing(sqlite3.connect(kept / "ringhunt.sqlite3")) as database:
        count = database.execute("SELECT count(*) FROM game_vote WHERE NOT is_control").fetchone()
        assert scores["votes_per_cell"] == count[0] / 50
        names = {name for (name,) in database.execute("SELECT name FROM slides_image")}
        assert not any("infected" in name or "Parasitized" in name for name in names)
        assert database.execute("SELECT min(is_simulated) FROM accounts_user").fetchone() == (1,)


def test_it_refuses_to_write_into_a_folder_that_is_in_use(site, tmp_path):
    with pytest.raises(RuntimeError, match="needs a folder of its own"):
        site.manage("simulate", "--library", tmp_path, "--cells", tmp_path, "--keep", tmp_path)


def test_a_share_of_nothing_is_not_reported_as_a_number():
    scores = score([(False, False), (False, False), (False, True)], votes=6)
    assert (scores.sensitivity, scores.ppv, scores.npv) == (None, 0, 1)
    assert (scores.specificity, scores.votes_per_cell) == (2 / 3, 2)
