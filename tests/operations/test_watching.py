"""Metrics, logs and limits, in this process."""

import logging
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.cache import cache
from django.db import IntegrityError
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from gameserver.accounts import invitations
from gameserver.accounts.rates import UploadRate
from gameserver.accounts.tokens import issue_token
from gameserver.game.answering import answer_frame
from gameserver.game.dealing import deal
from gameserver.game.models import Frame, Mode, Vote
from gameserver.operations.logs import DiscreetFormatter
from tests import factories as make

pytestmark = pytest.mark.django_db
PATIENT = "Zéphyrine Canary"


@pytest.fixture(autouse=True)
def _forget_rates():
    cache.clear()
    yield
    cache.clear()


def scrape(token):
    accept = "application/openmetrics-text;version=1.0.0,text/plain;version=0.0.4;q=0.5"
    headers = {"Authorization": f"Bearer {token}", "Accept": accept}
    text = make.client_for().get("/metrics", headers=headers).content.decode()
    samples = (each for family in text_string_to_metric_families(text) for each in family.samples)
    return {" ".join([each.name, *each.labels.values()]): each.value for each in samples}


def test_metrics_show_work_waiting_and_then_done():
    make.make_library(teaching=(0, 0), controls=(20, 20))
    make.make_slide(healthy=30)
    token, player = issue_token(make.make_admin(), "Prometheus")[1], make.make_player()
    frame = deal(player, Mode.PLAY)
    answer_frame(player, frame.key, make.right_answers(frame))
    Frame.objects.update(answered_at=timezone.now() - timedelta(seconds=90))

    waiting = scrape(token)
    assert waiting["ringhunt_fusion_lag_seconds"] >= 90
    assert waiting["ringhunt_votes_total"] == Vote.objects.latest("pk").pk
    assert waiting["ringhunt_queued_cells"] == 30
    assert waiting["ringhunt_active_players"] == waiting["ringhunt_slides reading"] == 1
    assert any(waiting[name] for name in waiting if name.startswith("ringhunt_owed_jobs game."))

    make.work()
    done = scrape(token)
    assert done["ringhunt_fusion_lag_seconds"] == done["ringhunt_failed_jobs"] == 0
    assert not any(done[name] for name in done if name.startswith("ringhunt_owed_jobs game."))


def test_metrics_are_for_admins_only():
    users = [None, make.make_player(), make.make_clinician()]
    assert [make.client_for(user).get("/metrics").status_code for user in users] == [401, 403, 403]


def test_monitors_may_call_the_site_by_any_name_and_nobody_else_may():
    admin = make.client_for(make.make_admin())
    paths = ["/healthz", "/readyz", "/metrics", "/", "/api/v1/slides/"]
    statuses = [admin.get(path, HTTP_HOST="web:8000").status_code for path in paths]
    assert statuses == [200, 200, 200, 400, 400]


@pytest.fixture
def log(caplog):
    formatter = settings.LOGGING["handlers"]["stderr"]["formatter"]
    assert settings.LOGGING["formatters"][formatter]["class"].endswith(DiscreetFormatter.__name__)
    return lambda: "\n".join(map(DiscreetFormatter().format, caplog.records))


def test_a_failed_request_is_logged_without_its_key_query_or_message(log, monkeypatch):
    def fail(code):
        try:
            raise IntegrityError(f"Failing row contains ({PATIENT})")
        except IntegrityError as error:
            raise ValueError(PATIENT) from error

    monkeypatch.setattr(invitations, "find_invitation", fail)
    client = make.client_for()
    client.raise_request_exception = False
    assert client.get("/accounts/invitation/SECRET/", {"q": PATIENT}).status_code == 500
    for kept in ("/accounts/invitation/<str:code>/", "IntegrityError", "ValueError", "in fail"):
        assert kept in log()
    assert "SECRET" not in log()
    assert "Canary" not in log()


def test_an_outage_is_logged_with_its_cause(log):
    logging.getLogger("gameserver").error("Failed", exc_info=OSError(28, "No space left"))
    assert "No space left" in log()


@pytest.mark.once
def test_a_lecture_hall_behind_one_address_signs_up_and_a_flood_is_stopped():
    client, url = make.client_for(), "/api/v1/auth/register/"
    for number in range(200):
        account = {"username": f"student{number}", "password": make.PASSWORD}
        assert client.post(url, account).status_code == 201
    statuses = [client.post(url, {}).status_code for _ in range(301)]
    assert statuses == [400] * 300 + [429]
    assert client.post(url, {}, REMOTE_ADDR="198.51.100.7").status_code == 400


@pytest.mark.once
def test_one_student_s_wrong_passwords_lock_no_classmate_out():
    def sign_in(name, password):
        credentials = {"username": name, "password": password}
        return make.client_for().post("/api/v1/auth/token/", credentials).status_code

    forgetful, neighbour = make.make_user(), make.make_user()
    for _ in range(settings.AXES_FAILURE_LIMIT):
        sign_in(forgetful.username, "wrong")
    assert sign_in(forgetful.username, make.PASSWORD) == 429
    assert sign_in(neighbour.username, make.PASSWORD) == 201


@pytest.mark.once
def test_uploads_are_limited_for_each_account_and_not_for_their_address(monkeypatch):
    monkeypatch.setitem(UploadRate.THROTTLE_RATES, "upload", "2/minute")
    slide = make.make_slide(healthy=1)
    busy, colleague = (make.client_for(make.make_clinician(slide.clinic)) for _ in range(2))

    def upload(client):
        url = f"/api/v1/slides/{slide.pk}/files/"
        return client.post(url, {"files": [make.crop_file()]}, format="multipart").status_code

    assert [upload(busy) for _ in range(3)] == [202, 202, 429]
    assert upload(colleague) == 202


@pytest.mark.once
def test_a_request_past_the_limit_is_refused_by_its_declared_length():
    length = str(settings.MAX_REQUEST_BYTES + 1)
    response = make.client_for().post("/api/v1/slides/", CONTENT_LENGTH=length)
    assert (response.status_code, response.json()["code"]) == (413, "too_large")
