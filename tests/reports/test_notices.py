import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.utils import timezone

from gameserver.reports import deliveries, webhooks
from gameserver.reports.models import Delivery
from tests.factories import make_admin, work
from tests.reports.lab import crowd_reads, documented


@pytest.fixture
def mail(settings, mailoutbox):
    settings.SENDS_MAIL, settings.SITE_URL = True, "http://ringhunt.example"
    return mailoutbox


@pytest.fixture
def receiver(lab, monkeypatch):
    """The clinic's own server. It keeps `calls` and answers with `status`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.calls.append(
                (self.headers, self.rfile.read(int(self.headers["Content-Length"])))
            )
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.status = [], 204
        url = f"http://127.0.0.1:{server.server_port}/hook"
        server.secret = webhooks.set_webhook(make_admin(), lab.clinic, url).secret
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def let_pauses_pass():
    Delivery.objects.exclude(due_at=None).update(due_at=timezone.now())
    work()


def test_the_clinic_is_mailed_once_without_patient_or_result(lab, library, mail):
    slide = lab.slide(4, 10, accession="ACC-9", patient_reference="PAT-9", is_urgent=True)
    assert not mail

    crowd_reads(slide, players=6)

    assert sorted(each.to for each in mail) == [[lab.colleague_user.email], [lab.user.email]]
    assert mail[0].subject == f"Urgent: Slide {slide.pk} is ready for review"
    assert f"http://ringhunt.example/slides/{slide.pk}/" in mail[0].body
    assert not any(word in mail[0].body for word in ("ACC-9", "PAT-9", "uspected", "arasit"))


def test_a_signer_who_gets_no_other_mail_is_told_of_a_contradiction_once(lab, mail):
    lab.owner.patch(f"/api/v1/clinics/{lab.clinic.pk}/settings/", {"mailed": []})
    slide = lab.signed()
    work()
    assert not mail

    for cell in list(slide.truth)[:2]:
        lab.review(slide, {cell: True})
        work()

    assert [(each.to, "contradicted" in each.subject) for each in mail] == [
        ([lab.user.email], True)
    ]


def test_the_webhook_follows_a_slide_and_passes_the_documented_check(lab, receiver):
    slide = lab.slide(accession="ACC-9", patient_reference="PAT-9")
    steps = [lambda: lab.review(slide), lambda: lab.sign(slide)]
    for step in [*steps, lambda: lab.review(slide, {min(slide.truth): True})]:
        step()
        work()

    events = [json.loads(body) for _, body in receiver.calls]
    assert [(each["type"], each["data"]["outcome"]) for each in events] == [
        ("result.ready", "too_few"),
        ("report.signed", "too_few"),
        ("report.contradicted", "detected"),
    ]
    assert events[0]["data"].keys() == json.loads(documented("json")[0])["data"].keys()
    check = {}
    exec(documented("python")[0], check)
    for headers, body in receiver.calls:
        assert check["is_genuine"](receiver.secret, headers, body)
        assert not check["is_genuine"](receiver.secret, headers, body + b" ")
        assert b"ACC-9" not in body
        assert b"PAT-9" not in body


@pytest.mark.parametrize("status", [500, 307])
def test_a_failed_call_is_repeated_after_a_pause_under_the_same_id(lab, receiver, status):
    receiver.status = status
    lab.signed()
    work()
    work()
    assert len(receiver.calls) == 1

    receiver.status = 200
    let_pauses_pass()
    let_pauses_pass()

    first, second = (headers["Webhook-Id"] for headers, _ in receiver.calls)
    assert first == second
    assert Delivery.objects.get().delivered_at


def test_a_call_that_keeps_failing_waits_for_an_admin(lab, receiver):
    receiver.status = 503
    lab.signed()
    for _ in range(9):
        let_pauses_pass()
    assert (len(receiver.calls), deliveries.failed().get().error) == (8, "HTTP 503")

    receiver.status = 200
    deliveries.retry(make_admin(), deliveries.failed().get())
    work()

    assert (len(receiver.calls), deliveries.failed().count()) == (9, 0)
