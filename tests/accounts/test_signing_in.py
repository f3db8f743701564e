import re

import pytest
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.utils import timezone
from rest_framework.test import APIClient

from gameserver.accounts import registering, resets
from gameserver.accounts.forms import RegisterForm
from gameserver.accounts.models import ApiToken, Role, User
from gameserver.accounts.rates import SignUpRate
from gameserver.refusal import Refused
from harness.services import free_port
from tests.factories import PASSWORD, client_for, make_user

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _forget_rates():
    yield
    cache.clear()


def sign_in(name, password=PASSWORD, **extra):
    form = {"username": name, "password": password}
    return APIClient().post("/accounts/login/", form, format="multipart", **extra)


def register(name, password=PASSWORD, query="", **fields):
    form = {"username": name, "password": password, **fields}
    return APIClient().post(f"/accounts/register/{query}", form, format="multipart")


def test_registering_makes_a_player_whatever_else_is_sent():
    assert register("ring", role="admin", is_expert="on").url == "/gate/"
    user = User.objects.get()
    assert (user.role, user.is_expert) == (Role.PLAYER, False)


def test_registering_follows_next_only_within_the_site():
    assert register("one", query="?next=/teams/").url == "/teams/"
    assert register("two", query="?next=//example.org/").url == "/gate/"


def test_a_nickname_is_taken_in_any_case():
    make_user("Ring")
    assert "taken" in register("rING").text


def test_a_weak_password_is_refused():
    assert "too common" in register("ring", "password").text
    assert not User.objects.exists()


def test_signing_in_ignores_the_nicknames_case():
    make_user("ring")
    assert sign_in("Ring").status_code == 302


def test_wrong_passwords_lock_the_name_out_but_not_its_classmates():
    make_user("ring"), make_user("classmate")
    for name in ("ring", "Ring", "RING", "rIng", "riNg"):
        sign_in(name, "wrong")
    assert sign_in("ring").status_code == 429
    assert sign_in("classmate").status_code == 302


def test_a_forged_forwarding_header_does_not_escape_the_lock():
    make_user("ring")
    for attempt in range(5):
        sign_in("ring", "wrong", HTTP_X_FORWARDED_FOR=f"192.0.2.{attempt}")
    assert sign_in("ring", HTTP_X_FORWARDED_FOR="192.0.2.99").status_code == 429


def test_the_api_locks_out_too():
    make_user("ring")
    for password in ["wrong"] * 5 + [PASSWORD]:
        response = APIClient().post(
            "/api/v1/auth/token/", {"username": "ring", "password": password}
        )
    assert (response.status_code, response.json()["code"]) == (429, "locked_out")


def test_a_token_is_kept_hashed_and_works_until_revoked():
    created = APIClient().post("/api/v1/auth/register/", {"username": "ring", "password": PASSWORD})
    secret, token = created.json()["token"], ApiToken.objects.get()
    client = APIClient(HTTP_AUTHORIZATION=f"Bearer {secret}")
    assert secret not in str(vars(token))
    assert client.get("/api/v1/account/").json()["username"] == "ring"
    assert client_for(make_user()).delete(f"/api/v1/account/tokens/{token.pk}/").status_code == 404
    assert client.delete(f"/api/v1/account/tokens/{token.pk}/").status_code == 204
    assert client.get("/api/v1/account/").status_code == 401


def test_a_classroom_can_register_from_one_address_but_a_flood_cannot(monkeypatch):
    assert {register(f"pupil{number}").status_code for number in range(60)} == {302}
    monkeypatch.setattr(SignUpRate, "rate", "60/hour", raising=False)
    assert register("flood").status_code == 429
    assert APIClient().post("/api/v1/auth/register/", {}).status_code == 429


def ask_for_reset(name, **extra):
    return APIClient().post("/accounts/reset/", {"name": name}, format="multipart", **extra)


def choose_password(link, password):
    client = APIClient()
    page = client.get(link)
    form = {"new_password1": password, "new_password2": password}
    return client.post(getattr(page, "url", link), form, format="multipart")


def test_a_mailed_reset_link_is_built_on_the_sites_address_and_works_once(settings, mailoutbox):
    settings.SENDS_MAIL, settings.SITE_URL = True, "https://ringhunt.example"
    make_user("ring", email="ring@example.org")
    ask_for_reset("RING@example.org", HTTP_HOST="localhost")
    link = re.search(r"https://ringhunt\.example(\S+)", mailoutbox[0].body)[1]
    assert choose_password(link, "another long phrase").status_code == 302
    assert "has been used" in choose_password(link, "a third long phrase").text
    assert sign_in("ring", "another long phrase").status_code == 302


def test_without_mail_a_reset_waits_for_an_admin_and_lifts_the_lock(mailoutbox):
    user = make_user("ring", email="ring@example.org")
    for _ in range(5):
        sign_in("ring", "wrong")
    assert all("Ask an admin" in ask_for_reset(name).text for name in ("ring", "nobody"))
    assert [waiting.user for waiting in resets.waiting_resets()] == [user]
    choose_password(resets.reset_link(user), "another long phrase")
    assert sign_in("ring", "another long phrase").status_code == 302
    assert not resets.waiting_resets()
    assert not mailoutbox


def test_a_reset_says_that_mail_is_failing_whether_or_not_the_account_exists(settings):
    settings.SENDS_MAIL = True
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    user = make_user("ring", email="ring@example.org")
    for name in ("ring@example.org", "nobody@example.org"):
        assert "cannot send mail just now" in ask_for_reset(name).text
        answer = APIClient().post("/api/v1/auth/reset/", {"name": name})
        assert "cannot send mail just now" in answer.json()["detail"]
    assert [waiting.user for waiting in resets.waiting_resets()] == [user]


def test_a_form_sent_twice_at_once_makes_one_account_and_a_message(db):
    forms = [RegisterForm({"username": name, "password": PASSWORD}) for name in ("ada", "Ada")]
    assert all(form.is_valid() for form in forms)
    registering.register(forms[0].save(commit=False))
    with pytest.raises(Refused, match="nickname is taken"):
        registering.register(forms[1].save(commit=False))
    assert User.objects.count() == 1


def test_a_session_ends_when_it_expires_or_its_account_is_closed(db):
    expired, closed = make_user(), make_user()
    first, second = client_for(expired), client_for(closed)
    assert first.get("/api/v1/account/").json()["id"] == expired.pk
    assert second.get("/api/v1/account/").json()["id"] == closed.pk
    Session.objects.filter(pk=first.session.session_key).update(expire_date=timezone.now())
    User.objects.filter(pk=closed.pk).update(is_active=False)
    assert [client.get("/api/v1/account/").status_code for client in (first, second)] == [401, 401]
