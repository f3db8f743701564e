"""Mail through a real SMTP server that insists on TLS and a password."""

import email
import email.policy
import re
import runpy
import ssl
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from harness.services import free_port, make_certificate
from harness.sites import PROJECT
from tests.factories import client_for, make_admin, make_clinic

pytestmark = [
    pytest.mark.once,
    pytest.mark.django_db,
    pytest.mark.filterwarnings("ignore::Warning:aiosmtpd"),
]
PASSWORD, IN_ADDRESS = b"p@ss/word", "p%40ss%2Fword"


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture(scope="module", params=["smtp+tls", "smtp+ssl"])
def server(request, tmp_path_factory):
    certificate, key = make_certificate(tmp_path_factory.mktemp("smtp"))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    security = {
        "smtp+tls": {"tls_context": context, "require_starttls": True},
        "smtp+ssl": {"ssl_context": context, "auth_require_tls": False},
    }
    controller = Controller(
        inbox := Inbox(),
        hostname="127.0.0.1",
        port=(port := free_port()),
        ready_timeout=60,
        auth_required=True,
        authenticator=lambda *call: AuthResult(
            success=tuple(call[-1]) == (b"lab", PASSWORD), handled=False
        ),
        **security[request.param],
    )
    controller.start()
    yield SimpleNamespace(scheme=request.param, port=port, certificate=certificate, inbox=inbox)
    controller.stop()


@pytest.fixture
def invite(server, settings, monkeypatch):
    """Set EMAIL_URL as an operator would, and invite a clinician."""

    def invite_(host="localhost", password=IN_ADDRESS, is_trusted=True):
        server.inbox.clear()
        monkeypatch.setenv("EMAIL_URL", f"{server.scheme}://lab:{password}@{host}:{server.port}")
        if is_trusted:
            monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
        for name, value in runpy.run_path(PROJECT / "gameserver" / "settings.py").items():
            if "MAIL" in name:
                setattr(settings, name, value)
        settings.SITE_URL = "http://testserver"
        sent = {"clinic": make_clinic(name="Hôpital du Port").pk, "email": "new@clinic.example"}
        return client_for(make_admin()).post("/api/v1/console/invitations/", sent).json()

    return invite_


def test_an_invitation_arrives_and_its_link_opens(server, invite):
    assert invite()["mailed"]
    (message,) = server.inbox
    assert message["To"] == "new@clinic.example"
    assert "Hôpital du Port" in message.get_content()
    assert client_for().get(re.search(r"http\S+", message.get_content())[0]).status_code == 200


@pytest.mark.parametrize(
    "wrong", [{"is_trusted": False}, {"host": "127.0.0.1"}, {"password": "other"}], ids=str
)
def test_a_wrong_certificate_or_password_sends_nothing_and_the_admin_is_told(server, invite, wrong):
    assert not invite(**wrong)["mailed"]
    assert server.inbox == []
