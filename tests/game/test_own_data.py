from gameserver.accounts.models import Invitation, User
from gameserver.accounts.tokens import issue_token
from gameserver.cells.models import QueuedCell
from gameserver.game import queries
from gameserver.game.dealing import deal
from gameserver.game.models import Mode, Period, Team
from gameserver.game.players import skill_of
from gameserver.game.practice import exams
from gameserver.game.rewards import leaderboard
from gameserver.game.teams.actions import create_team
from tests.factories import PASSWORD, client_for, make_clinic, make_clinician, make_player
from tests.game.playing import play, player, queue_cells, refusal, work

DELETION = "/api/v1/account/deletion/"


def test_the_export_holds_a_players_own_record_and_names_no_cell(ana, api):
    queue_cells(30)
    (frame,) = play(ana)
    play(make_player("stranger"))
    exams.start_exam(ana)
    create_team(ana, "Ringers")
    work()

    response = api.get("/api/v1/account/export/")

    export = response.json()
    assert response["Content-Disposition"].startswith("attachment")
    assert (export["account"]["username"], export["teams"][0]["name"]) == ("ana", "Ringers")
    (exported,) = export["frames"]
    assert exported.keys() == {"question", "mode", "answered_at", "answers", "taps", "points"}
    assert (exported["answers"], exported["points"]) == (frame.answers, frame.result["points"])
    assert len(export["days"]) == len(export["exams"]) == 1
    assert b"stranger" not in response.content
    assert b"password" not in response.content


def test_a_deleted_accounts_votes_stay_with_nothing_to_say_whose(ana, api):
    User.objects.filter(pk=ana.pk).update(email="ana@example.org", first_name="Ana")
    queue_cells(60)
    play(ana)
    work()
    deal(ana, Mode.PLAY)
    create_team(ana, "Ana's class")
    _, secret = issue_token(ana, "Script")
    votes, weight = queries.counted_votes().count(), skill_of(ana).weight_infected

    assert api.post(DELETION, {"password": PASSWORD}).status_code == 204

    assert queries.counted_votes().count() == votes == 24
    assert skill_of(ana).weight_infected == weight
    remains = User.objects.values_list("username", "email", "first_name").get(pk=ana.pk)
    assert remains[0].startswith("deleted-")
    assert remains[1:] == ("", "")
    assert not Team.objects.exists()
    assert leaderboard.top_players(Period.ALL) == []
    assert not QueuedCell.objects.filter(dealt__gt=0).exists()
    assert api.get("/api/v1/progress/").status_code == 401
    by_token = client_for().get("/api/v1/progress/", headers={"Authorization": f"Bearer {secret}"})
    assert by_token.status_code == 401


def test_a_former_clinicians_address_goes_from_their_invitation_too(ana, api):
    Invitation.objects.create(clinic=make_clinic(), email="ana@example.org", accepted_by=ana)

    assert api.post(DELETION, {"password": PASSWORD}).status_code == 204

    assert not Invitation.objects.exists()


def test_deletion_needs_the_password(ana, api):
    assert "password" in api.post(DELETION, {"password": "a guess"}).json()
    assert player(ana).user.is_active


def test_a_clinicians_account_cannot_be_deleted(db):
    response = client_for(make_clinician()).post(DELETION, {"password": PASSWORD})

    assert refusal(response) == "staff_account"
