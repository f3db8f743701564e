"""What a player, their leader and an admin are told of how the player reads."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from gameserver.accounts.models import User
from gameserver.game.fair_play.sanctions import suspend
from gameserver.game.models import Day, Exam, Mode, Part, Period, Player, Standing
from gameserver.game.practice.exams import start_exam
from gameserver.game.rewards import leaderboard
from gameserver.game.rewards.totals import period_start
from gameserver.game.teams.actions import create_team, join_team
from tests.factories import client_for, make_admin, make_library, make_player
from tests.game.playing import NO_LOOK, play, player, refusal, work

pytestmark = pytest.mark.django_db


@pytest.fixture
def team():
    make_library(teaching=(24, 72), controls=(60, 60))
    team = create_team(make_player("teacher"), "Class 4")
    team.student = make_player("student")
    join_team(team.student, team)
    return team


def test_a_faultless_record_is_given_as_counts_and_the_estimate_is_called_one(team):
    slots = [slot for frame in play(team.student, 5) for slot in frame.slots]
    work()
    infected = sum(slot.label for slot in slots if slot.part == Part.CONTROL)
    admin = make_admin()

    for user, path in (
        (team.student, "/profile/"),
        (team.leader.user, f"/teams/{team.pk}/"),
        (admin, "/console/players/"),
        (admin, f"/console/players/{team.student.pk}/"),
    ):
        page = client_for(user).get(path).text
        assert f"{infected} of {infected}" in page, path
        assert "Estimate" in page, path


def test_an_abstention_is_not_a_catch(team):
    (frame,) = play(team.student, 1, NO_LOOK["abstains"])

    record = client_for(team.student).get("/api/v1/profile/").json()["controls"]

    assert record["caught"] == record["spared"] == 0
    assert record["infected"] + record["healthy"] == frame.result["scored"]


def test_the_leader_sees_unread_cells_and_earlier_attempts(team):
    for frames in (4, 3):
        start_exam(team.student)
        play(team.student, frames, mode=Mode.EXAM)
    Exam.objects.update(ends_at=F("ends_at") - timedelta(minutes=6))
    leader = client_for(team.leader.user)

    page = leader.get(f"/teams/{team.pk}/").text
    members = leader.get(f"/api/v1/teams/{team.pk}/").json()["members"]

    assert "24 unread cells" in page
    assert "100% / 100%" in page
    (results,) = [each["results"] for each in members if each["nickname"] == "student"]
    assert [(each["unread"], each["passed"]) for each in results["sittings"]] == [
        (24, False),
        (0, True),
    ]


def test_a_removed_student_is_told_and_cannot_rejoin_until_the_leader_allows_it(team):
    leader, student = client_for(team.leader.user), client_for(team.student)
    page, link = f"/teams/{team.pk}/", f"/teams/join/{team.code}/"
    leader.post(f"{page}members/{team.student.pk}/remove/")

    for response in (student.get(page), student.get(link), student.post(link)):
        assert "You were removed from this team" in response.text
    assert refusal(student.post("/api/v1/teams/join/", {"code": team.code})) == "removed_from_team"
    assert "Allow back" in leader.get(page).text

    leader.post(f"{page}removed/{team.student.pk}/allow/")
    assert team.members.count() == 1
    student.post(link)
    student.post(f"{page}members/{team.student.pk}/remove/")  # Leaving bars nobody.
    student.post(link)
    assert team.members.count() == 2


def test_a_rank_below_the_list_counts_only_listed_players():
    users = User.objects.bulk_create(User(username=f"p{n}") for n in range(leaderboard.PLACES + 5))
    players = Player.objects.bulk_create(Player(user=user) for user in users)
    start = period_start(Period.ALL, timezone.localdate())
    Standing.objects.bulk_create(
        Standing(player=each, period=Period.ALL, start=start, points=1000 - n, frames=1)
        for n, each in enumerate(players)
    )
    Player.objects.filter(user__in=users[:2]).update(is_suspended=True)
    User.objects.filter(pk__in=[users[1].pk, users[2].pk]).update(is_active=False)

    assert leaderboard.place_of(player(users[-1]), Period.ALL).rank == len(users) - 3


def test_the_console_ranks_neither_suspended_nor_deleted_players_and_faultless_reads_100():
    admin = make_admin()
    for name, cleared in (("honest", 60), ("suspended", 500), ("deleted", 500)):
        own = make_player(name).player
        Day.objects.create(player=own, date=timezone.localdate(), last_frame=1, cleared=cleared)
    suspend(admin, User.objects.get(username="suspended"))
    User.objects.filter(username="deleted").update(is_active=False)

    def listed(query=""):
        records = client_for(admin).get(f"/console/players/{query}").context["records"]
        return {each.user.nickname: (each.is_ranked, each.agreement) for _, each in records}

    assert listed() == {"honest": (True, 1)}
    assert listed("?group=flagged") == {"suspended": (False, 1), "deleted": (False, 1)}
    assert listed("?q=susp") == {"suspended": (False, 1)}
