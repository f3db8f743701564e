import pytest

from gameserver.game.models import Team
from gameserver.game.teams import actions
from tests.factories import client_for, make_library, make_player
from tests.pages.tour import sit_exam


@pytest.fixture
def team(db):
    team = actions.create_team(make_player("leader"), "Year 2")
    actions.join_team(make_player("member"), team)
    return team


def member_of(team):
    return team.members.get(user__username="member").user


def test_only_the_leader_sees_the_link_and_the_results(team):
    make_library(teaching=(24, 72), controls=(0, 0))
    sit_exam(member_of(team), missed=6)
    path = f"/teams/{team.pk}/"

    leaders, members = (client_for(u).get(path).text for u in (team.leader.user, member_of(team)))

    for secret in (team.code, "75% / 100%"):
        assert secret in leaders
        assert secret not in members
    assert client_for(make_player()).get(path).status_code == 404


@pytest.mark.parametrize("action", ["link", "close", "members/{leader}/remove"])
def test_a_member_cannot_do_what_the_leader_does(team, action):
    path = f"/teams/{team.pk}/{action.format(leader=team.leader_id)}/"

    assert client_for(member_of(team)).post(path).status_code == 403
    assert Team.objects.get(code=team.code).members.count() == 2


def test_a_member_can_leave_and_the_leader_can_only_close(team):
    member, leader = member_of(team), team.leader.user

    def leave(user):
        path = f"/teams/{team.pk}/members/{user.pk}/remove/"
        return client_for(user).post(path, follow=True).text

    assert "You are in no team yet" in leave(member)
    assert "A leader cannot leave" in leave(leader)
    client_for(leader).post(f"/teams/{team.pk}/close/")
    assert not Team.objects.exists()


def test_a_member_who_cannot_exist_is_not_found(team):
    path = f"/teams/{team.pk}/members/{10**30}/remove/"
    assert client_for(team.leader.user).post(path).status_code == 404


def test_opening_a_link_joins_nobody_and_a_stranger_must_sign_in(team):
    path = f"/teams/join/{team.code}/"

    assert "Join the team" in client_for(make_player()).get(path).text
    assert client_for().post(path).url == f"/accounts/login/?next={path}"
    assert team.members.count() == 2


def test_a_replaced_link_says_so(team):
    client_for(team.leader.user).post(f"/teams/{team.pk}/link/")

    reply = client_for(make_player()).post(f"/teams/join/{team.code}/")

    assert reply.status_code == 404
    assert "This link leads to no team" in reply.text


def test_a_full_team_says_so(team, monkeypatch):
    monkeypatch.setattr(actions, "MAX_MEMBERS", 2)
    reply = client_for(make_player()).post(f"/teams/join/{team.code}/", follow=True)
    assert "This team is full." in reply.text


@pytest.mark.parametrize(
    ("name", "cause"),
    [("YEAR  2", "Another team has that name"), (" ", "required"), ("x" * 41, "at most 40")],
)
def test_a_bad_name_is_explained_and_kept(team, name, cause):
    page = client_for(make_player()).post("/teams/", {"name": name}, format="multipart").text

    assert cause in page
    assert f'value="{name}"' in page
    assert Team.objects.count() == 1
