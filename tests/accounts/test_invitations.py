import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from benchmarks.services import free_port
from gameserver.accounts import invitations
from gameserver.accounts.models import Invitation, User
from tests.factories import PASSWORD, make_admin, make_clinic

pytestmark = pytest.mark.django_db


def invite():
    return invitations.invite(make_admin(), make_clinic(), "lab@example.org")


def accept(link, name="microscopist"):
    return APIClient().post(link, {"username": name, "password": PASSWORD}, format="multipart")


def test_an_invitation_makes_one_clinician_of_its_clinic():
    invitation = invite()
    link = invitations.invitation_link(invitation)
    assert accept(link).status_code == 302
    user = User.objects.get(username="microscopist")
    assert (user.is_clinician, user.clinic) == (True, invitation.clinic)
    assert accept(link, "second").status_code == 404


def test_an_altered_or_expired_link_is_refused():
    link = invitations.invitation_link(invite())
    assert accept(link[:-3] + "xx/").status_code == 404
    Invitation.objects.update(created_at=timezone.now() - invitations.LIFETIME)
    assert accept(link).status_code == 404


def test_an_invitation_can_be_accepted_through_the_api():
    code = invitations.invitation_link(invite()).split("/")[-2]
    body = {"code": code, "username": "microscopist", "password": PASSWORD}
    assert (
        APIClient().post("/api/v1/auth/invitation/", body).json()["account"]["role"] == "clinician"
    )


def test_the_link_is_mailed_when_the_site_can(settings, mailoutbox):
    settings.SENDS_MAIL = True
    invitation = invite()
    assert invitation.mailed
    assert invitations.invitation_link(invitation) in mailoutbox[0].body


def test_a_mail_server_that_is_down_leaves_the_link_for_the_admin(settings):
    settings.SENDS_MAIL = True
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    invitation = invite()
    assert not invitation.mailed
    assert list(invitations.open_invitations()) == [invitation]
