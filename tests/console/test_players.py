from datetime import timedelta

import pytest
from django.utils import timezone

from gameserver.accounts.models import AuditEntry
from gameserver.diagnosis.models import Status
from gameserver.game.models import Day, Frame
from tests.console.makers import make_controls, table_of, told
from tests.factories import client_for, make_clinic, make_player, make_slide, make_user, play, work

pytestmark = pytest.mark.django_db
API = "/api/v1/console/players/"


def agreeing(name, **counts):
    user = make_player(name)
    Day.objects.create(player=user.player, date=timezone.localdate(), last_frame=1, **counts)
    return user


def names(admin, query=""):
    return [row["nickname"] for row in admin.get(API + query).json()["results"]]


def test_neither_banking_everything_nor_a_lucky_start_tops_the_ranking(admin):
    agreeing("banker", missed=10, cleared=990)
    agreeing("lucky", found=1, cleared=1)
    agreeing("careful", found=9, missed=1, cleared=950, false_alarms=40)
    make_user("newcomer")
    assert names(admin) == ["careful", "lucky", "banker", "newcomer"]
    shown = [
        record.user.nickname for _, record in admin.get("/console/players/").context["records"]
    ]
    assert shown == names(admin)


def test_players_are_found_by_name_and_group_and_the_samples_stand_ins_are_not(admin):
    make_player("Ada", is_expert=True)
    make_player("stand-in", is_simulated=True, is_active=False)
    admin.post(f"{API}{make_player('bob').pk}/suspend/")
    assert names(admin) == ["Ada", "bob"]
    assert names(admin, "?q=ad") == names(admin, "?group=experts") == ["Ada"]
    assert names(admin, "?group=flagged") == ["bob"]


def test_each_player_who_has_read_controls_is_plotted_with_both_intervals(admin):
    make_controls()
    play(make_player("reader"), frames=2)
    make_user("newcomer")
    reader, newcomer = admin.get(API + "?order=sensitivity").json()["results"]
    assert reader["sensitivity_low"] < reader["sensitivity"] < reader["sensitivity_high"]
    assert (newcomer["sensitivity"], newcomer["state"]) == (None, "at_the_gate")
    (point,) = admin.get("/console/players/").context["chart"].series[0].points
    assert (point.x, point.y) == (reader["specificity"], reader["sensitivity"])
    assert point.x_interval == (reader["specificity_low"], reader["specificity_high"])


def test_a_suspended_player_is_dealt_nothing_until_reinstated(admin):
    make_controls()
    user = make_player()
    page = f"/console/players/{user.pk}/"

    def dealt():
        return client_for(user).post("/api/v1/frames/", {"mode": "play"}).status_code

    assert (
        "Shared login"
        in admin.post(f"{page}suspend/", {"reason": "Shared login"}, "multipart", follow=True).text
    )
    assert dealt() == 409
    assert "already suspended" in told(admin.post(f"{page}suspend/", follow=True))
    assert admin.post(f"{API}{user.pk}/reinstate/").json()["state"] == "counted"
    assert dealt() == 200
    measures = admin.get(f"{API}{user.pk}/sanctions/").json()["results"]
    assert [each["kind"] for each in measures] == ["reinstated", "suspended"]


def test_withdrawing_votes_needs_a_tick_and_reopens_the_cells(admin):
    make_controls()
    slide, cheat = make_slide(healthy=5), make_player()
    play(cheat, slide.truth)
    page = f"/console/players/{cheat.pk}/withdraw/"

    def votes():
        work()
        return sum(slide.diagnoses.values_list("votes", flat=True))

    assert "cannot be undone" in told(admin.post(page, follow=True))
    later = {"since": (timezone.now() + timedelta(hours=1)).isoformat()}
    assert admin.post(f"{API}{cheat.pk}/withdraw/", later).json()["code"] == "no_votes"
    assert votes() == 5
    admin.post(page, {"understood": "on"}, "multipart")
    assert votes() == 0
    assert set(slide.diagnoses.values_list("status", flat=True)) == {Status.WAITING}


def test_an_experts_mark_opens_their_clinics_slides_and_its_removal_takes_their_word_back(admin):
    make_controls()
    slide, user = make_slide(make_clinic(audience="experts"), healthy=4), make_player()
    assert play(user).slide_cells == []

    assert admin.patch(f"{API}{user.pk}/", {"is_expert": True}).json()["is_expert"]
    admin.post(f"/console/players/{user.pk}/mark-expert/")
    user.refresh_from_db()
    play(user, slide.truth)
    assert slide.diagnoses.filter(status=Status.EXPERT).count() == 4

    admin.post(f"/console/players/{user.pk}/unmark-expert/")
    work()
    assert not slide.diagnoses.filter(status=Status.EXPERT).exists()
    marks = AuditEntry.objects.filter(action__startswith="expert.").order_by("pk")
    assert [each.action for each in marks] == ["expert.marked", "expert.unmarked"]


def test_an_experts_reads_are_exported_for_a_period_without_the_controls(admin):
    make_controls()
    expert, clinic = make_player("-ada", is_expert=True), make_clinic(name="=Lab")
    old = play(expert, make_slide(clinic, healthy=3).truth)
    Frame.objects.filter(pk=old.pk).update(answered_at=timezone.now() - timedelta(days=40))
    slide = make_slide(clinic, infected=1, healthy=4)
    play(expert, slide.truth)
    period = f"?start={timezone.localdate() - timedelta(days=30)}"

    rows = table_of(admin.get(f"{API}{expert.pk}/reads.csv{period}"))
    assert {int(row["cell"]): row["answer"] == "infected" for row in rows} == slide.truth
    assert {(row["expert"], row["clinic"], row["counted"]) for row in rows} == {
        ("'-ada", "'=Lab", "1")
    }
    assert f"reads.csv{period}" in admin.get(f"/console/exports/{period}").text

    admin.post(f"{API}{expert.pk}/withdraw/", {"since": timezone.now() - timedelta(days=1)})
    (workload,) = admin.get("/api/v1/console/experts/").json()["results"]
    assert (workload["reads"], workload["set_aside"]) == (3, 5)


def test_a_period_that_ends_before_it_starts_is_named(admin):
    backwards = "?start=2025-02-01&end=2025-01-01"
    assert "ends before it starts" in admin.get(f"/console/exports/{backwards}").text
    assert "end" in admin.get(f"/api/v1/console/experts/{backwards}").json()
