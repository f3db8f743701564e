import json
import threading
import time
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.utils import timezone
from django.utils.http import http_date

from gameserver.reports.models import Delivery, Webhook
from gameserver.reports.notices import deliveries, webhooks
from tests.factories import client_for, make_admin, work
from tests.reports.lab import api, crowd_reads, documented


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
            is_rejected = server.rejected and server.rejected in server.calls[-1][1]
            self.send_response(400 if is_rejected else server.status)
            if server.retry_after:
                self.send_header("Retry-After", server.retry_after)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.status, server.retry_after, server.rejected = [], 204, None, None
        server.url = url = f"http://127.0.0.1:{server.server_port}/hook"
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


def test_a_corrected_patient_reference_is_announced_once_for_each_report(lab, mail, receiver):
    slide = lab.signed(patient_reference="PAT-1")

    def correct(**details):
        assert lab.owner.patch(api(slide), details).status_code == 200
        work()
        return [event for event, _ in heard(receiver)].count("report.outdated")

    assert correct(notes="No report prints this.") == 0
    assert correct(patient_reference="PAT-2") == 1
    assert correct(stain="Field's") == 1
    assert [each.subject for each in mail] == 2 * [
        f"The signed report of slide {slide.pk} is outdated"
    ]
    lab.sign(slide, reason="Wrong patient")
    assert correct(patient_reference="PAT-3") == 2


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


def heard(receiver):
    events = [json.loads(body) for _, body in receiver.calls]
    return [(each["type"], each["data"]["is_late"]) for each in events]


def ready_then_signed(lab, between=lambda: None):
    slide = lab.slide()
    lab.review(slide)
    work()
    between()
    lab.sign(slide)
    work()


def test_calls_keep_their_order_when_the_server_comes_back(lab, receiver):
    def come_back():
        Delivery.objects.update(due_at=timezone.now() + timedelta(hours=6))
        Webhook.objects.update(rests_until=None)
        receiver.calls.clear()
        receiver.status = 204

    receiver.status = 503
    ready_then_signed(lab, come_back)
    assert heard(receiver) == [("result.ready", False), ("report.signed", False)]
    first, second = (json.loads(body)["data"]["sequence"] for _, body in receiver.calls)
    assert first < second


def test_a_rejected_call_holds_up_no_later_one_and_its_repeat_says_that_it_is_late(lab, receiver):
    receiver.rejected = b"result.ready"
    ready_then_signed(lab)
    assert heard(receiver)[-1] == ("report.signed", False)
    receiver.rejected = None
    let_pauses_pass()
    assert heard(receiver)[-1] == ("result.ready", True)


@pytest.mark.parametrize(
    ("header", "hours"),
    [("7200", 2), ("a date", 2), ("9" * 400, 24), ("soon", 0), ("-1", 0)],
    ids=lambda value: str(value)[:8],
)
def test_retry_after_holds_back_every_call_to_the_clinic(lab, receiver, header, hours):
    receiver.status = 429
    receiver.retry_after = http_date(time.time() + 7200) if header == "a date" else header
    for _ in range(2):
        lab.signed()
        work()
    waits = [each.due_at - timezone.now() for each in Delivery.objects.all()]
    assert [round(wait / timedelta(hours=1)) for wait in waits] == [hours, hours]
    assert len(receiver.calls) == 1 or not hours


def test_410_switches_the_webhook_off_until_an_admin_sets_it_again(lab, receiver):
    admin, page = client_for(make_admin()), f"/console/clinics/{lab.clinic.pk}/"
    receiver.status = 410
    for _ in range(2):
        lab.signed()
        let_pauses_pass()
    assert (len(receiver.calls), deliveries.failed().count()) == (1, 2)
    assert "Switched off" in admin.get(page).text
    assert admin.get(f"/api/v1{page}webhook/").json()["gone_at"]
    again = f"/api/v1/console/deliveries/{deliveries.failed().first().pk}/retry/"
    assert admin.post(again).json()["code"] == "webhook_off"

    receiver.status = 204
    assert (
        "Switched off"
        not in admin.post(f"{page}webhook/", {"url": receiver.url}, "multipart", follow=True).text
    )
    assert admin.get(f"/api/v1{page}webhook/").json()["gone_at"] is None
    assert admin.post(again).status_code == 202
    work()
    assert (len(receiver.calls), deliveries.failed().count()) == (2, 1)


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("http://lis:8080/", 200),
        ("https://user:secret@LIS_2/hook?key=1", 200),
        ("https://lis.hospital.example/", 200),
        ("http://:8080/", 400),
        ("http://lis server/", 400),
        ("lis:8080", 400),
    ],
)
def test_an_address_may_name_a_machine_with_no_domain(lab, address, status):
    route = f"/api/v1/console/clinics/{lab.clinic.pk}/webhook/"
    assert client_for(make_admin()).put(route, {"url": address}).status_code == status
