import pytest

from gameserver.accounts import resets
from gameserver.accounts.models import AuditEntry
from gameserver.reports.review import reviewing
from gameserver.reports.staff import remove_clinician
from tests.factories import PASSWORD, client_for, make_admin, make_clinician, make_slide, make_user

pytestmark = pytest.mark.django_db

ACCOUNT = "/api/v1/account/"


def former_reviewer():
    user = make_clinician(last_name="Okoye")
    slide = make_slide(user.clinic, 1, 1)
    reviewing.review_cells(user, slide, slide.truth)
    remove_clinician(make_admin(), user)
    return user


def test_a_name_is_changed_on_the_page_and_nothing_else_through_the_api():
    user = make_user(email="ada@example.org")
    client, form = client_for(user), {"first_name": "Zoë", "email": user.email}
    assert client.post("/accounts/details/", form, format="multipart").url == "/accounts/"
    account = client.patch(ACCOUNT, {"last_name": "Okoye", "role": "admin"}).json()
    assert [account[name] for name in ("first_name", "last_name", "email", "role")] == [
        *("Zoë", "Okoye", "ada@example.org", "player")
    ]
    assert "Zoë" not in str(list(AuditEntry.objects.values_list("details")))


def test_an_address_changes_only_with_the_password_and_ends_the_links_sent_to_the_old_one():
    user = make_user(email="old@example.org")
    client, new = client_for(user), {"email": "new@example.org"}
    *_, uid, token = resets.reset_link(user).strip("/").split("/")
    for more in ({}, {"password": "a guess"}):
        assert list(client.patch(ACCOUNT, new | more).json()) == ["password"]
    assert resets.holder_of(uid, token) == user
    assert client.patch(ACCOUNT, new | {"password": PASSWORD}).json()["email"] == new["email"]
    assert resets.holder_of(uid, token) is None


def test_a_reviewer_cannot_drop_their_name_and_a_change_is_traced():
    client = client_for(former_reviewer())
    assert client.patch(ACCOUNT, {"last_name": ""}).json() == {"last_name": ["Enter your name."]}
    client.patch(ACCOUNT, {"last_name": "Bello"})
    assert AuditEntry.objects.latest("pk").details["name"] == ["Okoye", "Bello"]


def test_a_removed_clinician_can_delete_their_account_only_if_they_touched_no_slide():
    idle = make_clinician()
    remove_clinician(make_admin(), idle)
    for user, status in ((former_reviewer(), 409), (idle, 204)):
        client = client_for(user)
        assert ("Delete my account" in client.get("/accounts/").text) == (status == 204)
        assert client.post(f"{ACCOUNT}deletion/", {"password": PASSWORD}).status_code == status
