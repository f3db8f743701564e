"""Release 1.0 fills a site, and today's code opens it and restores its backup.

Today's side uses only commands and HTTP, so that these tests outlast any refactoring.
"""

import hashlib
import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness.services import Missing, Postgres, Redis, wait_for
from harness.sites import PROJECT, Site, loopback_session

RELEASE = "de0cd23"
WORDING = {"headline", "text"}  # Sentences may be improved. Figures and codes may not change.


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=PROJECT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs commit {RELEASE}: run `git fetch --unshallow`")
    folder = tmp_path_factory.mktemp("release")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module", params=["SQLite", "PostgreSQL"])
def old(request, release, tmp_path_factory):
    """A stopped site of the release, with its `backup`, and what it `held`."""
    with ExitStack() as stack:
        site = stack.enter_context(Site(tmp_path_factory.mktemp("old")))
        if request.param == "PostgreSQL":
            try:
                site.env["DATABASE_URL"] = stack.enter_context(Postgres()).url
                site.env["REDIS_URL"] = stack.enter_context(Redis()).url
            except Missing as missing:
                pytest.skip(str(missing))
        site.backup = site.folder / "backup"
        command = [sys.executable, Path(__file__).with_name("filling.py"), site.backup]
        env = site.env | {"PYTHONPATH": str(release), "ALLOWED_HOSTS": "testserver"}
        site.held = json.loads(subprocess.check_output(command, cwd=release, env=env))
        yield site


@pytest.fixture(scope="module", params=["upgraded", "restored"])
def site(request, old, tmp_path_factory):
    """Today's code, running on the release's data or on a restored backup of it."""
    variables = {name: old.env[name] for name in ("DATABASE_URL", "REDIS_URL", "RINGHUNT_DATA")}
    if request.param == "restored":
        variables = {}
        if database := old.env["DATABASE_URL"]:
            old.sql("CREATE DATABASE restored")
            variables["DATABASE_URL"] = database.removesuffix("postgres") + "restored"
    with Site(tmp_path_factory.mktemp("new"), **variables) as site:
        if request.param == "restored":
            site.manage("restore", old.backup)
        site.up()
        yield site


@pytest.fixture
def held(old):
    return old.held


@pytest.fixture
def get(site, held):
    """With the token that the release made."""

    def get_(path):
        headers = {"Authorization": f"Bearer {held['token']}"}
        answer = loopback_session().get(site.url + path, headers=headers)
        assert answer.status_code == 200, (path, answer.text, site.logs())
        return answer

    return get_


def as_before(now, before):
    """`now`, less its wording and the fields that have been added since."""
    if isinstance(before, dict) and isinstance(now, dict):
        return {key: as_before(now[key], before[key]) for key in before.keys() - WORDING}
    if isinstance(before, list) and len(now) == len(before):
        return list(map(as_before, now, before))
    return now


def quantities(bundle):
    found = []
    json.loads(json.dumps(bundle), object_hook=lambda part: found.append(part) or part)
    return {(part["value"], part["code"]) for part in found if {"value", "code"} <= part.keys()}


def test_signed_reports_give_the_figures_that_were_signed(held, get):
    outcomes = [each["result"]["outcome"] for all_ in held["reports"].values() for each in all_]
    assert outcomes == ["detected", "detected", "none_seen"]
    assert quantities(held["fhir"])
    for slide, signed in held["reports"].items():
        reports = get(f"/api/v1/slides/{slide}/reports/").json()
        assert as_before(reports, signed) == as_before(signed, signed)
        exported = quantities(get(f"/api/v1/slides/{slide}/fhir.json").json())
        assert exported >= quantities(held["fhir"][slide])
        assert get(f"/api/v1/slides/{slide}/").json()["report_state"] == "signed"


def test_votes_pictures_and_drawn_cells_are_kept_and_patients_are_found(held, get):
    ((slide, votes),), (picture, digest) = held["votes"].items(), held["picture"]
    assert get(f"/api/v1/slides/{slide}/").json()["votes"] == votes > 0
    assert hashlib.sha256(get(picture).content).hexdigest() == digest
    assert [each["id"] for each in get("/api/v1/slides/?q=Иванова").json()["results"]] == [
        int(slide)
    ]
    assert sum(pool["drawn"] for pool in get("/api/v1/console/library/").json()) == 14


def test_the_queued_upload_is_cut_and_the_release_s_model_scores_it(site, held, get):
    slide = f"/api/v1/slides/{held['uncut']}/"

    def scores():
        return [cell["machine_score"] for cell in get(f"{slide}cells/").json()["results"]]

    wait_for(lambda: any(scores()), "the cell to be scored")
    assert scores()[0] > 0
    assert get(slide).json()["basis"]["machine_version"] == held["model"]["id"]
    first = get("/api/v1/console/machine/versions/").json()["results"][-1]
    assert as_before(first, held["model"]) == held["model"]


def test_a_player_is_still_signed_in_and_their_open_frame_counts(site, held, get):
    player, frame = loopback_session(), f"{site.url}/api/v1/frames/{held['frame']['id']}/"
    player.cookies.update({"sessionid": held["session"], "csrftoken": "x" * 32})
    player.headers["X-CSRFToken"] = "x" * 32
    assert player.get(f"{frame}image/").content.startswith(b"\xff\xd8")
    result = player.post(f"{frame}answer/", json={"answers": held["frame"]["answers"]}).json()
    assert result["right"] == result["scored"] > 0
    slide = f"/api/v1/slides/{held['being_read']}/"
    wait_for(lambda: get(slide).json()["votes"] == 20, "this frame and the unfused one to count")


def test_passwords_open_the_same_accounts_and_every_page_of_a_slide_opens(site, held):
    for name, password in held["passwords"].items():
        session, credentials = loopback_session(), {"username": name, "password": password}
        token = session.post(f"{site.url}/api/v1/auth/token/", json=credentials).json()["token"]
        session.headers["Authorization"] = f"Bearer {token}"
        assert name in session.get(f"{site.url}/api/v1/account/").json().values()
    session = loopback_session()
    session.cookies["sessionid"] = held["admin_session"]
    pages = ["console/", "console/machine/", "console/audit/", "slides/"]
    for slide, reports in held["reports"].items():
        routes = ["", "review/", "cells/", *(f"reports/{each['version']}/" for each in reports)]
        pages += [f"slides/{slide}/{route}" for route in routes]
    for page in pages:
        assert session.get(f"{site.url}/{page}", allow_redirects=False).status_code == 200, page


def test_no_queued_task_is_unknown_or_fails(site, get):
    def owed():
        lines = get("/metrics").text.splitlines()
        return [line for line in lines if line.startswith("ringhunt_owed") and line[-4:] != " 0.0"]

    wait_for(lambda: not owed(), "the owed work")
    assert get("/api/v1/console/failures/").json()["results"] == []
    assert "ERROR" not in site.logs()
