import pytest

from gameserver.game.fair_play.sanctions import suspend
from gameserver.game.own_data.deletion import delete_account
from gameserver.reports.clinics import update_clinic
from gameserver.reports.staff import remove_clinician
from tests.factories import client_for, make_admin, make_clinic, make_clinician, make_player

pytestmark = pytest.mark.django_db


def search(admin, text):
    return client_for(admin).get("/api/v1/console/audit/", {"q": text}).json()["results"]


def test_the_trail_gives_names_and_reasons_until_the_account_is_deleted():
    boss, player = make_admin("boss"), make_player("Émile")
    suspend(boss, player, "Used a <script>")
    remove_clinician(boss, make_clinician(make_clinic(name="Hill Post"), "ada"))

    (entry,) = search(boss, "emile")
    assert (entry["subject_name"], entry["reason"]) == ("Émile", "Used a <script>")
    page = client_for(boss).get("/console/audit/").text
    assert all(each in page for each in ("Émile", "Used a &lt;script&gt;", "clinic: Hill Post"))

    delete_account(player)
    page = client_for(boss).get("/console/audit/").text
    assert not any(each in page for each in ("Émile", "Used a"))


def test_a_search_finds_who_acted_and_who_or_what_was_acted_on():
    boss, ann, joanna = make_admin("boss"), make_player("ann"), make_player("joanna")
    suspend(boss, ann)
    suspend(boss, joanna)
    update_clinic(boss, make_clinic(name="Hôpital Nord"), region="North")
    for text, subjects in {
        "BOSS": ["Hôpital Nord", "joanna", "ann"],
        "ann": ["ann"],
        "an": ["joanna", "ann"],
        "hopital": ["Hôpital Nord"],
        f"User {ann.pk}": ["ann"],
        "Suspended": ["joanna", "ann"],
    }.items():
        assert [entry["subject_name"] for entry in search(boss, text)] == subjects
