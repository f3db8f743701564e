"""One site run by `up`, through faults, a backup and the move to PostgreSQL."""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from harness import faults
from harness.services import Missing, Postgres
from harness.sites import Site, loopback_session
from tests.operations.restoring import back_up_in_use, restore

A_SLIDE_VOTE = "SELECT id FROM game_vote WHERE NOT is_control ORDER BY id DESC LIMIT 1"


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with faults.bench(tmp_path_factory.mktemp("embedded"), scaled=False) as bench:
        yield bench


def test_killing_the_process_loses_and_repeats_nothing(bench):
    assert faults.undergo(bench, faults.kill_web).problems == []


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs Linux's prlimit")
def test_a_full_disk_loses_and_repeats_nothing(bench):
    assert faults.undergo(bench, faults.refuse_writes).problems == []


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs Linux's prlimit")
def test_with_a_full_disk_a_site_is_alive_but_not_ready(bench):
    session, url = loopback_session(), bench.site.url
    faults.set_disk_writable(bench.site, False)
    try:
        assert session.get(f"{url}/healthz").status_code == 200
        answer = session.get(f"{url}/readyz")
        assert (answer.status_code, answer.json()["status"]) == (503, "no storage")
    finally:
        faults.set_disk_writable(bench.site, True)
    assert session.get(f"{url}/readyz").status_code == 200


def test_a_chunked_body_is_read(bench):
    session, url = loopback_session(), f"{bench.site.url}/api/v1/console/clinics/1/"
    session.headers["Authorization"] = f"Bearer {bench.traffic.tokens['admin'][0]}"
    session.headers["Content-Type"] = "application/json"
    assert session.patch(url, iter([b'{"region": ', b'"Coast"}'])).json()["region"] == "Coast"


def test_a_body_past_the_limit_is_refused_as_the_api_refuses(bench):
    with closing(HTTPConnection(urlsplit(bench.site.url).netloc)) as connection:
        connection.request("POST", "/api/v1/slides/", headers={"Content-Length": str(2**31)})
        answer = connection.getresponse()
        assert (answer.status, json.load(answer)["code"]) == (413, "too_large")


def test_a_backup_taken_in_use_is_whole_and_moves_the_site_to_postgresql(bench, tmp_path):
    backup = tmp_path / "backup"
    ledger = back_up_in_use(bench, backup)
    try:
        postgres = Postgres()
    except Missing as missing:
        pytest.skip(str(missing))
    with postgres, Site(tmp_path / "moved", DATABASE_URL=postgres.url) as moved:
        restore(backup, moved, ledger)
        assert (moved.data / "secret-key").read_text() == (backup / "secret-key").read_text()
        with pytest.raises(Exception, match="not empty"):
            moved.call("tests.operations.inside.command", "restore", backup)


def test_the_checks_notice_a_lost_vote_and_a_lost_image(bench):
    with bench.traffic.flowing():
        bench.traffic.wait_for(lambda: bench.site.sql(A_SLIDE_VOTE), "a vote on a slide")
    assert faults.wait_until_caught_up(bench.site) == []
    checks, ledger = "harness.fault_checks", bench.traffic.ledger
    with closing(bench.site.connect()) as connection, connection:
        connection.execute(f"DELETE FROM game_vote WHERE id = ({A_SLIDE_VOTE})")
        connection.execute(
            "UPDATE slides_image SET name = 'another.png' WHERE slide_id = ?", [max(ledger.slides)]
        )
    assert "not those that were sent" in bench.site.call(f"{checks}.wrong_votes", ledger)[0]
    assert "not those that were sent" in bench.site.call(f"{checks}.wrong_files", ledger)[0]
    assert bench.site.call(f"{checks}.changed_by_rebuild")
