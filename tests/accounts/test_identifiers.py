"""Names are compared and searched alike on both databases, in any script."""

import unicodedata

import pytest
from django.db import IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from gameserver.accounts.models import Clinic, ResetRequest, User
from gameserver.game.teams.actions import create_team
from gameserver.refusal import Refused
from gameserver.slides.actions import erase_slide
from gameserver.slides.models import Slide
from tests import factories
from tests.factories import client_for

pytestmark = pytest.mark.django_db

PASSWORD = "a long enough phrase"


def decomposed(text):
    return unicodedata.normalize("NFD", text)


def sign_in(name, password=PASSWORD):
    return client_for().post("/api/v1/auth/token/", {"username": name, "password": password})


def register(name, **more):
    body = {"username": name, "password": PASSWORD, **more}
    return client_for().post("/api/v1/auth/register/", body)


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("émile", "Émile"),
        ("émile", decomposed("ÉMILE")),
        ("Иванова", "иванова"),
        ("Weiß", "WEISS"),
        ("οδυσσέας", "ΟΔΥΣΣΈΑΣ"),
        ("ann", "ＡＮＮ"),
    ],
)
def test_another_spelling_of_a_nickname_signs_in_and_cannot_be_registered(name, other):
    assert register(name).status_code == 201
    assert register(other).json() == {"username": ["That nickname is taken."]}
    assert sign_in(other).json()["account"]["username"] == name
    with pytest.raises(IntegrityError), transaction.atomic():
        User.objects.create(username=other)


def test_an_accent_makes_another_nickname():
    assert register("émile").status_code == register("emile").status_code == 201


def test_every_spelling_counts_toward_one_lock_out():
    register("émile")
    for name in ("émile", "Émile", decomposed("émile"), "ÉMILE", decomposed("Émile")):
        sign_in(name, "wrong")
    assert sign_in("émile").status_code == 429


def test_a_reset_finds_an_address_in_any_case_and_an_invisible_one_finds_nobody():
    register("zoe", email="zoe@école.example")
    register("no-address")
    for name in ("ZOE@ÉCOLE.example", "\N{ZERO WIDTH SPACE}"):
        client_for().post("/api/v1/auth/reset/", {"name": name})
    assert [reset.user.nickname for reset in ResetRequest.objects.all()] == ["zoe"]


def test_clinics_and_teams_have_one_name_each(client):
    admin, clinic = factories.make_admin(), factories.make_clinic(name="Hôpital Été")
    again = {"name": decomposed("HÔPITAL  ÉTÉ")}
    refused = client_for(admin).post("/api/v1/console/clinics/", again)
    assert refused.json() == {"name": ["A clinic with this name already exists."]}
    client.force_login(admin)
    assert "A clinic with this name already exists." in client.post("/console/clinics/", again).text
    assert (
        client_for(admin).patch(f"/api/v1/console/clinics/{clinic.pk}/", again).status_code == 200
    )

    create_team(admin, "Équipe")
    with pytest.raises(Refused, match="Another team"):
        create_team(admin, decomposed("équipe"))


@pytest.mark.parametrize("text", ["иванова", "ZOE", decomposed("zoë"), "bjorn", "ete-1", "%"])
def test_searches_ignore_case_and_accents(text):
    clinic, admin = factories.make_clinic(), client_for(factories.make_admin("admin"))
    factories.make_slide(clinic, healthy=1, accession="B", patient_reference="P")
    factories.make_slide(
        clinic, healthy=1, accession="ÉTÉ-1%", patient_reference="Иванова Zoë Bjørn"
    )
    factories.make_player("Иванова.Zoë.Bjørn.Été-1%")
    for address in ("slides", "console/accounts", "console/players"):
        assert admin.get(f"/api/v1/{address}/", {"q": text}).json()["count"] == 1


def test_keys_follow_every_kind_of_write_and_are_erased_with_the_slide():
    slide = factories.make_slide(factories.make_clinic(), healthy=1, accession="Ä")
    keys = Slide.objects.values_list("accession_key", "patient_key", "search_key")
    slide.patient_reference = "É"
    slide.save(update_fields=["patient_reference"])
    assert keys.get() == ("ä", "é", "a e")
    Slide.objects.filter(accession="Ä").update(accession="Ö")
    assert keys.get() == ("ö", "é", "o e")
    erase_slide(factories.make_admin(), slide)
    assert keys.get() == ("", "", "")


@pytest.mark.django_db(transaction=True)
def test_namesakes_of_release_1_0_keep_their_accounts_and_clinics():
    executor = MigrationExecutor(connection)
    latest = executor.loader.graph.leaf_nodes()
    executor.migrate([("accounts", "0001_initial")])
    names = [decomposed("émile"), "émile", "Émile"]
    try:
        old = executor.loader.project_state(("accounts", "0001_initial")).apps
        with connection.cursor() as cursor:
            # Where PostgreSQL's locale knows É, that release refused the second account.
            cursor.execute("DROP INDEX nickname_unique_in_any_case")
            cursor.execute("CREATE INDEX nickname_unique_in_any_case ON accounts_user (username)")
        for name in names:
            clinic = old.get_model("accounts", "Clinic").objects.create(name=name)
            old.get_model("accounts", "User").objects.create(username=name, clinic=clinic)
    finally:
        MigrationExecutor(connection).migrate(latest)

    for user in User.objects.all():
        user.set_password(f"{user.username} has a password")
        user.save()
    for typed, name in [*zip(names, names, strict=True), ("ÉMILE", "Émile")]:
        assert sign_in(typed, f"{name} has a password").json()["account"]["username"] == name
    assert register("ÉMILE").status_code == 400
    admin = client_for(factories.make_admin())
    for clinic in Clinic.objects.all():
        body = {"name": clinic.name, "region": "North"}
        assert admin.patch(f"/api/v1/console/clinics/{clinic.pk}/", body).status_code == 200
