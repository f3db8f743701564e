import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from gameserver.accounts import invitations
from gameserver.accounts.models import Invitation, User
from harness.services import free_port
from tests.factories import (
    PASSWORD,
    client_for,
    make_admin,
    make_clinic,
    make_clinician,
    make_player,
)

pytestmark = pytest.mark.django_db


def invite():
    return invitations.invite(make_admin(), make_clinic(), "lab@example.org")


def accept(link, name="microscopist"):
    return submit(APIClient(), link, username=name, password=PASSWORD, last_name="Okoye")


def submit(client, link, **form):
    return client.post(link, form, format="multipart")


def test_an_invitation_makes_one_clinician_of_its_clinic():
    invitation = invite()
    link = invitations.invitation_link(invitation)
    assert accept(link).status_code == 302
    user = User.objects.get(username="microscopist")
    assert (user.is_clinician, user.clinic) == (True, invitation.clinic)
    assert accept(link, "second").status_code == 404


def test_the_page_asks_for_a_name():
    link = invitations.invitation_link(invite())
    page = submit(APIClient(), link, username="ada", password=PASSWORD, first_name=" \u200b")
    assert "Enter your name." in page.text
    assert not User.objects.filter(username="ada").exists()


def test_a_player_joins_with_the_account_that_they_have():
    invitation, player = invite(), make_player("ada", email="ada@example.org")
    link, client = invitations.invitation_link(invitation), APIClient()
    assert f"/accounts/login/?next={link}" in client.get(link).text
    assert "nickname is taken" in submit(client, link, username="ada", password="a guess").text
    assert submit(client, link, username="Ada", password=PASSWORD).url == link
    assert "Join as ada" in client.get(link).text
    assert "Enter your name." in submit(client, link, last_name="").text

    assert submit(client, link, last_name="Okoye").url == "/accounts/start/"

    player.refresh_from_db()
    assert (player.is_clinician, player.clinic) == (True, invitation.clinic)
    assert (player.get_full_name(), player.email) == ("Okoye", "ada@example.org")
    assert accept(link, "second").status_code == 404


def test_a_clinician_is_told_that_joining_means_leaving():
    invitation, user = invite(), make_clinician(make_clinic(name="Hill Post"))
    link, client = invitations.invitation_link(invitation), client_for(user)
    assert "You will leave Hill Post" in client.get(link).text
    submit(client, link, last_name="Okoye")
    user.refresh_from_db()
    assert user.clinic == invitation.clinic


def test_an_admin_or_a_member_leaves_the_link_unused():
    invitation = invite()
    link = invitations.invitation_link(invitation)
    for user in (make_admin(), make_clinician(invitation.clinic)):
        page = submit(client_for(user), link, last_name="Okoye")
        assert "This link can make a separate account." in page.text
        body = {"code": link.split("/")[-2], "username": user.username, "password": PASSWORD}
        assert APIClient().post("/api/v1/auth/invitation/", body).json()["code"] == "already_staff"
    assert list(invitations.open_invitations()) == [invitation]


def test_an_existing_account_joins_through_the_api_with_its_password():
    player = make_player("ada")
    body = {"code": invitations.invitation_link(invite()).split("/")[-2], "username": "ada"}
    guess = APIClient().post("/api/v1/auth/invitation/", body | {"password": "a long guess"})
    assert guess.json() == {"username": ["That nickname is taken."]}
    joined = APIClient().post("/api/v1/auth/invitation/", body | {"password": PASSWORD}).json()
    assert (joined["account"]["id"], joined["account"]["role"]) == (player.pk, "clinician")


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
