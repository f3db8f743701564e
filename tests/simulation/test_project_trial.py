import io
import json

import pytest
from django.core.management import call_command

from gameserver.simulation.trial import zipped
from tests.projects.makers import png

pytestmark = pytest.mark.once


def test_simulate_runs_a_project_from_a_zip_and_a_folder_of_class_folders(tmp_path):
    examples = [(f"set/{name}/{n}.png", png(name)) for name in ("red", "blue") for n in range(12)]
    (tmp_path / "examples.zip").write_bytes(zipped(examples))
    for name, count in {"RED": 9, "blue": 6, "green": 2}.items():
        (tmp_path / "new" / name).mkdir(parents=True)
        for number in range(count):
            (tmp_path / "new" / name / f"{number}.png").write_bytes(png(name))
    paths = {"library": tmp_path / "examples.zip", "cells": tmp_path / "new"}
    out = io.StringIO()

    call_command("simulate", "--project", "--json", players=6, stdout=out, **paths)

    scores = json.loads(out.getvalue())
    assert (scores["cells"], scores["accuracy"] > 0.85) == (15, True)
    assert 2 <= scores["votes_per_cell"] <= 6
