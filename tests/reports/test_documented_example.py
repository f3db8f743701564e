import json
import os
import subprocess
import time

from gameserver.accounts.tokens import issue_token
from gameserver.slides.models import SlideCell
from tests.factories import crop_png, make_clinician, make_library, make_player, play, work
from tests.reports.lab import documented, zipped


def test_the_curl_example_runs_as_written(live_server, tmp_path):
    make_library(teaching=(2, 2), controls=(30, 30))
    crops = {f"{'ring' if n < 4 else 'clean'}-{n}.png": crop_png(n < 4, n) for n in range(12)}
    (tmp_path / "slide.zip").write_bytes(zipped(crops).read())
    token = issue_token(make_clinician(), "LIS")[1]
    env = os.environ | {"SITE": live_server.url, "TOKEN": token, "no_proxy": "*"}
    command = ["timeout", "120", "sh", "-ec", "\n".join(documented("sh"))]

    with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE) as script:
        while script.poll() is None and not SlideCell.objects.exists():
            time.sleep(0.1)
            work()
        rings = SlideCell.objects.filter(image__name__contains="ring")
        truth = dict.fromkeys(rings.values_list("cell", flat=True), True)
        for _ in range(4):
            play(make_player(), truth)
        printed = script.communicate()[0].decode()

    assert script.returncode == 0
    result, end = json.JSONDecoder().raw_decode(printed)
    assert (result["outcome"], round(result["percent"])) == ("suspected", 33)
    assert printed[end:].strip().splitlines() == ['"Parasites detected"', '"final"']
    assert (tmp_path / "cells.csv").read_text().count(",infected,") == 4
    assert (tmp_path / "suspect.jpg").read_bytes().startswith(b"\xff\xd8")
    report = json.loads((tmp_path / "report.json").read_text())["entry"][0]["resource"]
    assert (report["resourceType"], report["status"]) == ("DiagnosticReport", "final")
