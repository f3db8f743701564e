import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from gameserver.game.fair_play import sanctions
from gameserver.game.models import Mode, Period, Team
from gameserver.game.own_data.deletion import delete_account
from gameserver.game.practice import exams
from gameserver.game.rewards import leaderboard
from gameserver.game.teams import actions
from tests.factories import client_for, make_admin, make_player, make_user
from tests.game.playing import play, player, refusal, work

TEAMS = "/api/v1/teams/"


@pytest.fixture
def team(ana):
    return actions.create_team(ana, "Class of 9")


@pytest.fixture
def ben(team):
    user = make_player("ben")
    actions.join_team(user, team)
    return user


def join(client, link):
    return client.post(f"{TEAMS}join/", {"code": link.rstrip("/").rpartition("/")[2]})


def test_a_class_joins_by_the_leaders_link_and_joining_twice_changes_nothing(api):
    link = api.post(TEAMS, {"name": " Class  of 9 "}).json()["link"]
    pupil = client_for(make_user())

    for _ in range(2):
        joined = join(pupil, link).json()

    assert (joined["team"]["name"], joined["team"]["size"]) == ("Class of 9", 2)
    assert [team["leader"] for team in pupil.get(TEAMS).json()] == ["ana"]


def test_a_renewed_link_replaces_the_old(api, team):
    new = api.post(f"{TEAMS}{team.pk}/link/").json()["link"]
    pupil = client_for(make_user())

    assert (join(pupil, team.code).status_code, join(pupil, new).status_code) == (404, 200)


def test_a_name_must_be_new_and_fit(api, team):
    assert refusal(api.post(TEAMS, {"name": "CLASS OF 9"})) == "name_taken"
    for name in ("", "  ", "x" * 41, "a\0b"):
        assert api.post(TEAMS, {"name": name}).status_code == 400


def test_only_the_leader_sees_results_and_the_link(api, team, ben):
    play(ben, 2)
    play(ben, 1, mode=Mode.PRACTICE)
    exams.start_exam(ben)
    play(ben, 4, mode=Mode.EXAM)
    work()
    address = f"{TEAMS}{team.pk}/"

    results = api.get(address).json()["members"][0]["results"]
    as_member = client_for(ben).get(address).json()

    assert (results["frames"], results["practice_cells"], results["exams_passed"]) == (2, 12, 1)
    assert results["last_exam"] == {"sensitivity": 1, "specificity": 1}
    assert as_member["link"] is None
    assert [member["results"] for member in as_member["members"]] == [None, None]
    assert client_for(make_user()).get(address).status_code == 404


def test_a_member_may_leave_and_do_nothing_else(ana, api, team, ben):
    member, address = client_for(ben), f"{TEAMS}{team.pk}/"

    assert member.delete(address).status_code == 403
    assert member.post(f"{address}link/").status_code == 403
    assert member.delete(f"{address}members/{ana.pk}/").status_code == 403
    assert member.delete(f"{address}members/{ben.pk}/").status_code == 204
    assert list(team.members.values_list("pk", flat=True)) == [ana.pk]


def test_the_leader_may_remove_members_and_close_the_team_but_not_leave(ana, api, team, ben):
    address = f"{TEAMS}{team.pk}/"

    assert api.delete(f"{address}members/{10**30}/").status_code == 404
    assert refusal(api.delete(f"{address}members/{ana.pk}/")) == "leader_stays"
    assert api.delete(f"{address}members/{ben.pk}/").status_code == 204
    assert api.delete(address).status_code == 204
    assert not Team.objects.exists()


def test_teams_and_memberships_are_limited(api, team, monkeypatch):
    monkeypatch.setattr(actions, "MAX_MEMBERS", 1)
    monkeypatch.setattr(actions, "MAX_TEAMS", 1)

    assert refusal(join(client_for(make_user()), team.code)) == "team_full"
    assert refusal(api.post(TEAMS, {"name": "Another"})) == "too_many_teams"


def test_a_team_has_the_points_of_its_members(ana, api, team, ben):
    cy = make_player()
    actions.create_team(cy, "Solo")
    points = [play(user)[0].result["points"] for user in (ana, ben, cy)]
    work()

    places = api.get("/api/v1/leaderboard/teams/").json()["places"]

    assert [(place["name"], place["points"], place["members"]) for place in places] == [
        ("Class of 9", points[0] + points[1], 2),
        ("Solo", points[2], 1),
    ]


def test_a_teams_points_follow_who_is_in_it(ana, team):
    ben, admin = make_player(), make_admin()
    own, his = (play(user)[0].result["points"] for user in (ana, ben))
    work()

    def points():
        return [place.points for place in leaderboard.top_teams(Period.DAY)]

    for change, expected in (
        (lambda: actions.join_team(ben, team), own + his),
        (lambda: sanctions.suspend(admin, ben), own),
        (lambda: sanctions.reinstate(admin, ben), own + his),
        (lambda: actions.remove_member(ben, team, player(ben)), own),
        (lambda: actions.join_team(ben, team), own + his),
        (lambda: delete_account(ben), own),
    ):
        change()
        assert points() == [expected]


def test_a_teams_page_makes_as_many_queries_for_five_members_as_for_two(api, team, ben):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert api.get(f"{TEAMS}{team.pk}/").status_code == 200
        return len(captured)

    small = queries()
    for _ in range(3):
        actions.join_team(make_player(), team)

    assert queries() == small
