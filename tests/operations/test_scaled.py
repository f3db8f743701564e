"""docker-compose.yml's commands as plain processes, on PostgreSQL, Redis and a bucket."""

import json
import shutil
import subprocess
from contextlib import closing

import pytest
from celery import Celery
from redis import Redis

from harness import faults
from harness.services import Missing, wait_for
from harness.sites import PROJECT, Site, loopback_session
from tests.operations.restoring import back_up_in_use, restore

SERVICES = ["web", "fusion-worker", "vision-worker", "scheduler"]


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    """Without SeaweedFS the files go to the folder, and only the bucket's own test skips."""
    folder, bucket = tmp_path_factory.mktemp("scaled"), bool(shutil.which("weed"))
    try:
        with faults.bench(folder, scaled=True, bucket=bucket) as bench:
            yield bench
    except Missing as missing:
        pytest.skip(str(missing))


@pytest.fixture
def compose_config(program):
    def config(**variables):
        command = [program("docker-compose"), "--env-file", "/dev/null", "config", "--format=json"]
        return subprocess.run(command, cwd=PROJECT, env=variables, capture_output=True, text=True)

    return config


def test_the_compose_file_is_valid_and_every_lasting_service_has_a_health_check(compose_config):
    done = compose_config(POSTGRES_PASSWORD="chosen")
    assert (done.returncode, done.stderr) == (0, "")
    services = json.loads(done.stdout)["services"]
    checked = {name for name, service in services.items() if "test" in service["healthcheck"]}
    assert checked == {*SERVICES, "postgres", "redis"}
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert [(port["host_ip"], port["target"]) for port in ports] == [("127.0.0.1", 8000)]


def test_the_compose_file_has_no_default_secret(compose_config):
    done = compose_config()
    assert done.returncode != 0
    assert "POSTGRES_PASSWORD" in done.stderr


def test_a_database_password_may_hold_any_character(compose_config):
    password = "a/b+c=d@e:f#g?h%2F"
    services = json.loads(compose_config(POSTGRES_PASSWORD=password).stdout)["services"]
    given = services["web"]["environment"]
    assert services["postgres"]["environment"]["POSTGRES_PASSWORD"] == password
    assert (given["DATABASE_URL"], given["PGPASSWORD"]) == (
        "postgres://ringhunt@postgres/ringhunt",
        password,
    )


def test_a_chunked_body_is_refused_rather_than_taken_for_empty(bench):
    session, url = loopback_session(), f"{bench.site.url}/api/v1/console/clinics/1/"
    session.headers["Authorization"] = f"Bearer {bench.traffic.tokens['admin'][0]}"
    session.headers["Content-Type"] = "application/json"
    answer = session.patch(url, iter([b'{"region": ', b'"Coast"}']))
    assert (answer.status_code, answer.json()["code"]) == (411, "length_required")
    assert session.patch(url, b'{"region": "Coast"}').json()["region"] == "Coast"


def test_preparing_again_leaves_live_static_files_alone_and_mends_a_wrong_one(bench):
    static = bench.site.data / "static"
    wrong, *others = sorted(path for path in static.rglob("*") if path.is_file())
    right, before = wrong.read_bytes(), [path.stat().st_mtime_ns for path in others]
    wrong.write_bytes(b"of a later release")
    bench.site.call("tests.operations.inside.command", "prepare")
    assert [path.stat().st_mtime_ns for path in others] == before
    assert wrong.read_bytes() == right


@pytest.mark.parametrize("fault", faults.SCALED_FAULTS)
def test_a_fault_loses_and_repeats_nothing(bench, fault):
    assert faults.undergo(bench, faults.SCALED_FAULTS[fault]).problems == []


def test_a_busy_worker_outlives_redis_with_messages_in_hand(bench):
    worker = bench.site.processes["fusion-worker"]
    before = worker.log.stat().st_size
    sender = Celery(broker=bench.redis.url, set_as_current=False)
    with (
        closing(bench.site.connect()) as database,
        sender,
        Redis.from_url(bench.redis.url) as redis,
    ):
        database.cursor().execute("BEGIN; LOCK jobs_failure")  # Every task reads this first.
        for key in range(8):  # More than the worker has threads.
            sender.send_task("diagnosis.check", [key], queue="fusion")
        wait_for(lambda: not redis.llen("fusion"), "the worker to take the messages")
        bench.redis.stop()
        wait_for(lambda: b"broker lost" in worker.log.read_bytes()[before:], "the worker to notice")
        bench.redis.start()
    wait_for(lambda: not worker.is_running or bench.site.is_healthy("fusion-worker"), "the worker")
    assert worker.is_running


def test_two_web_processes_serve_and_every_service_passes_its_health_check(bench):
    assert len(bench.site.processes["web"].family()[0].children()) == 2
    for service in SERVICES:
        wait_for(lambda: bench.site.is_healthy(service), f"{service} to be healthy")  # noqa: B023


def test_without_its_database_a_site_is_alive_but_not_ready(bench):
    session, url = loopback_session(), bench.site.url
    bench.postgres.stop()
    try:
        assert session.get(f"{url}/healthz").status_code == 200
        assert session.get(f"{url}/readyz").status_code == 503
        assert not bench.site.is_healthy("web")
    finally:
        bench.postgres.start()
    assert session.get(f"{url}/readyz").status_code == 200


def test_a_backup_taken_in_use_is_whole_and_restores_to_an_embedded_site(bench, tmp_path):
    ledger = back_up_in_use(bench, tmp_path / "backup")
    with Site(tmp_path / "restored") as restored:
        restore(tmp_path / "backup", restored, ledger)


def test_files_live_in_the_bucket_until_their_slide_is_deleted(bench, program):
    program("weed")
    site, (token,) = bench.site, bench.traffic.tokens["clinician"]
    bench.traffic.upload(token)
    assert faults.wait_until_caught_up(site) == []
    slide = max(bench.traffic.ledger.slides)
    pictures = f"SELECT id, picture FROM slides_image WHERE slide_id = {slide} AND picture != ''"
    ((image, picture),) = site.sql(pictures)

    def stored():
        return {key for key in bench.bucket.names() if key.startswith(f"slides/{slide}/")}

    assert stored() == {picture}
    assert not (site.data / "files").exists()
    session, url = loopback_session(), f"{site.url}/api/v1/slides/{slide}/"
    session.headers["Authorization"] = f"Bearer {token}"
    assert session.get(f"{url}images/{image}/picture/").content.startswith(b"\xff\xd8")

    assert session.delete(url).status_code == 204
    del bench.traffic.ledger.slides[slide]
    wait_for(lambda: not stored(), "the slide's files to go")
