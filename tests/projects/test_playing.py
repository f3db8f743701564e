import io
import random

import numpy as np
import pytest
from PIL import Image

from gameserver.cells.models import Pool, QueuedCell
from gameserver.consensus import judging
from gameserver.consensus.models import Consensus, Pile, Status
from gameserver.consensus.queries import progress_of
from gameserver.diagnosis.rebuilding import rebuild
from gameserver.game.answering import answer_frame
from gameserver.game.dealing import deal
from gameserver.game.fair_play.sanctions import withdraw_votes
from gameserver.game.models import Frame, Mode, Part, Vote
from gameserver.game.players import skill_of
from gameserver.game.teams.actions import create_team, join_team
from gameserver.projects import actions
from gameserver.questions.models import State
from tests.factories import (
    client_for,
    make_admin,
    make_clinic,
    make_library,
    make_player,
    make_slide,
    make_user,
    play,
    work,
)
from tests.game.playing import post_frame, refusal
from tests.projects.makers import (
    CLASSES,
    address,
    make_owner,
    make_project,
    play_all,
    png,
    qualified,
    true_answers,
    upload,
)

pytestmark = pytest.mark.django_db


def dealt(client, project, mode="play"):
    return Frame.objects.get(key=post_frame(client, mode, question=project.pk).json()["id"])


def send(client, frame, answers):
    return client.post(f"/api/v1/frames/{frame.key}/answer/", {"answers": answers}, format="json")


def labels_of(project):
    pictures = project.pictures.filter(is_example=False)
    return list(pictures.values_list("name", "cell__consensus__label", "cell__consensus__status"))


def test_a_careful_crowd_settles_every_picture_rightly_and_is_then_dealt_no_more():
    project = make_project(pictures=30)

    endings = {play_all(qualified(project), project) for _ in range(6)}

    assert endings == {"nothing_to_read"}
    assert {
        (name.split("/")[0] == CLASSES[label], status) for name, label, status in labels_of(project)
    } == {(True, Status.SURE)}
    assert not QueuedCell.objects.exists()
    assert Consensus.objects.filter(votes=6).count() < 30  # Votes stop once a picture is sure.
    assert sum(Consensus.objects.first().probabilities) == pytest.approx(1)


def test_the_gate_has_the_owners_length_and_pass_mark_and_shows_every_class():
    project, client = make_project(gate_length=12, pass_mark=75), client_for(make_user())
    assert refusal(post_frame(client, question=project.pk)) == "gate_required"

    for wrong, passes in ((4, False), (3, True)):
        frame = dealt(client, project, "gate")
        answers = ["unsure"] * wrong + true_answers(frame)[wrong:]
        result = send(client, frame, answers).json()
        assert sorted(result["labels"]) == [0] * 4 + [1] * 4 + [2] * 4
        assert {type(label) for label in result["labels"]} == {int}
        assert (result["gate"]["passed"], result["gate"]["failed"]) == (passes, not passes)
        assert [each["right_answer"] for each in result["gate"]["review"]] == result["labels"][
            :wrong
        ]
        assert client.get(result["gate"]["review"][0]["tile"]).status_code == 200
        client.post(f"/api/v1/gate/?question={project.pk}")

    assert post_frame(client, question=project.pk).status_code == 200


def test_an_attempt_keeps_the_rules_that_it_began_with():
    project, client = make_project(gate_length=12, pass_mark=75), client_for(make_user())
    frame = dealt(client, project, "gate")
    actions.change_project(project.owner, project, gate_length=40, pass_mark=100)

    gate = send(client, frame, ["unsure", *true_answers(frame)[1:]]).json()["gate"]

    assert (gate["passed"], gate["total"]) == (True, 12)


def test_play_reveals_no_label_and_takes_only_the_questions_answers():
    project = make_project()
    client = client_for(qualified(project))
    frame = dealt(client, project)
    count = len(frame.layout)

    for wrong in (["3"] * count, ["healthy"] * count, ["0"] * (count - 1), []):
        assert send(client, frame, wrong).status_code == 400
    result = send(client, frame, list(map(int, true_answers(frame)))).json()

    assert result["labels"] == result["truth"] == [None] * count
    assert (
        result["right"]
        == result["scored"]
        == [slot.part for slot in frame.slots].count(Part.CONTROL)
        > 0
    )


def test_a_question_of_yes_or_no_takes_no_class_for_an_answer():
    make_library(teaching=(4, 8))
    user = make_player()
    assert send(client_for(user), deal(user, Mode.PLAY), ["2"] * 24).status_code == 400


@pytest.mark.parametrize("answer", ["0", "unsure", "guess"])
def test_blind_play_loses_its_weight_and_settles_nothing(answer):
    project = make_project(examples=40, pictures=150)
    user = qualified(project)

    def blind(frame):
        return [random.choice("012") if answer == "guess" else answer for _ in frame.slots]

    assert play_all(user, project, blind) == "practice_required"
    assert not skill_of(user, project.pk).is_informative
    assert set(Consensus.objects.values_list("label", "status")) == {(None, Status.WAITING)}
    assert client_for(user).get(f"/play/{project.pk}/").url == f"/gate/{project.pk}/"


def test_withdrawn_votes_reopen_their_pictures_and_a_rebuild_agrees():
    project = make_project()
    players = [qualified(project) for _ in range(5)]
    for user in players:
        play_all(user, project)
    assert progress_of(project.pk).sure == 9

    for user in players:
        if Vote.objects.filter(player=user.pk).exists():
            withdraw_votes(make_admin(), user)
    work()

    assert (progress_of(project.pk).waiting, QueuedCell.objects.count()) == (9, 9)
    Consensus.objects.update(status=Status.SURE, label=2)
    rebuild(lambda ids, _name: ids)
    assert set(Consensus.objects.values_list("label", "status")) == {(None, Status.WAITING)}


def test_a_change_of_settings_recounts_every_picture_a_batch_at_a_time(monkeypatch):
    monkeypatch.setattr(judging, "_BATCH", 4)
    project = make_project()
    for _ in range(5):
        play_all(qualified(project), project)
    assert progress_of(project.pk).sure == 9

    client_for(make_admin()).patch("/api/v1/console/settings/", {"min_votes": 9}, format="json")

    assert judging.recount_some(Pile.objects.get())
    assert progress_of(project.pk).sure == 5
    work()
    assert progress_of(project.pk).waiting == 9


def test_points_go_to_the_projects_leaderboard_alone_but_frames_count_toward_the_daily_goal():
    project = make_project()
    user = qualified(project)
    client, frame = client_for(user), deal(user, Mode.PLAY, question=project.pk)
    points = answer_frame(user, frame.key, true_answers(frame)).result["points"]

    for _ in range(2):  # Before the workers have scored it, and after.
        progress = client.get("/api/v1/progress/").json()
        assert (progress["points"], progress["today"]) == (0, 1)
        work()

    (place,) = client.get(f"/api/v1/questions/{project.pk}/leaderboard/").json()
    assert (place["name"], place["points"]) == (user.nickname, points)
    assert user.nickname not in client.get("/api/v1/leaderboard/players/").text


def test_a_patients_slide_is_dealt_first_to_whoever_can_read_it():
    make_library(teaching=(4, 8))
    project = make_project()
    reader, other = qualified(project, make_player()), qualified(project)
    make_slide(make_clinic(is_sample=True), healthy=3)
    assert post_frame(client_for(reader), question=project.pk).status_code == 200
    slide = make_slide(healthy=5)

    assert refusal(post_frame(client_for(reader), question=project.pk)) == "slides_first"
    assert 'href="/play/">Read it' in client_for(reader).get(f"/questions/{project.pk}/").text
    assert post_frame(client_for(other), question=project.pk).status_code == 200
    play(reader, slide.truth)
    assert post_frame(client_for(reader), question=project.pk).status_code == 200


def test_a_pause_deals_nothing_and_loses_no_answer():
    project = make_project()
    client = client_for(qualified(project))
    frame = dealt(client, project)

    actions.set_state(project.owner, project, State.PAUSED)

    assert refusal(post_frame(client, question=project.pk)) == "project_closed"
    assert client.get("/api/v1/questions/").json() == []
    assert send(client, frame, true_answers(frame)).status_code == 200
    work()
    assert Consensus.objects.filter(votes=1).count() == len(frame.slide_cells)


def test_only_its_owner_can_preview_a_draft_and_that_leaves_no_votes():
    project = make_project(state=State.DRAFT)
    client = client_for(project.owner)

    frame = dealt(client, project, "practice")
    result = send(client, frame, true_answers(frame)).json()

    assert (result["practice"]["accuracy"], Vote.objects.count()) == (1, 0)
    assert refusal(post_frame(client, "gate", question=project.pk)) == "project_closed"
    assert post_frame(client_for(make_owner()), "practice", question=project.pk).status_code == 400


def can_play(user, project):
    client = client_for(user)
    is_listed = f"/questions/{project.pk}/" in client.get("/").text
    assert is_listed == (post_frame(client, "gate", question=project.pk).status_code == 200)
    return is_listed


def test_a_teams_project_is_for_its_present_members():
    owner, member = make_owner(), make_user()
    team = create_team(owner, "Class")
    join_team(member, team)
    project = make_project(owner, examples=2, access="team", team=team.pk)

    assert (can_play(member, project), can_play(make_user(), project)) == (True, False)
    assert project.title not in client_for().get("/").text
    team.members.remove(member.pk)
    assert not can_play(member, project)

    foreign = create_team(member, "Another")
    reply = client_for(owner).patch(address(project), {"team": foreign.pk}, format="json")
    assert (reply.status_code, list(reply.json())) == (400, ["team"])


def test_a_link_lets_its_holder_in_until_it_is_replaced():
    project, user = make_project(examples=2, access="link"), make_user()
    client, link = client_for(user), f"/projects/{project.pk}/join/{project.code}/"
    assert not can_play(user, project)
    assert client.post(address(project, "join/"), {"code": "wrong"}).status_code == 404

    client.post(link)
    assert can_play(user, project)

    actions.renew_link(project.owner, project)
    assert (can_play(user, project), client.get(link).status_code) == (False, 404)


@pytest.mark.parametrize("may_turn", [False, True])
def test_pictures_are_shown_whole_and_turned_only_if_the_owner_allows(may_turn):
    project = make_project(pictures=0, state=State.DRAFT, may_turn=may_turn)
    upload(project, "pictures", {f"{n}.png": png("white", (400, 100), "L") for n in range(12)})
    actions.set_state(None, project, State.OPEN)
    client = client_for(qualified(project))
    frame = dealt(client, project)

    sheet = np.asarray(
        Image.open(io.BytesIO(client.get(f"/api/v1/frames/{frame.key}/image/").content))
    )
    tiles = sheet.min(2).reshape(-1, 320, 4, 320).swapaxes(1, 2).reshape(-1, 320, 320) > 128
    shapes = {
        (int(tile.any(0).sum()), int(tile.any(1).sum()))
        for tile, slot in zip(tiles, frame.slots, strict=False)
        if slot.part == Part.SLIDE
    }

    assert shapes == ({(320, 80), (80, 320)} if may_turn else {(320, 80)})


def test_a_rare_class_is_not_dealt_as_often_as_the_others():
    project = make_project(examples=0, pictures=60, state=State.DRAFT)
    sizes = {"red": 30, "green": 30, "blue": 2}
    upload(project, "examples", {f"{c}/{n}.png": png(c) for c in sizes for n in range(sizes[c])})
    actions.set_state(None, project, State.OPEN)
    assert project.pictures.filter(cell__reference=2, cell__pool=Pool.CONTROL).count() == 1

    for _ in range(2):
        play_all(qualified(project), project)

    labels = list(Vote.objects.filter(is_control=True).values_list("cell__reference", flat=True))
    assert labels.count(2) < len(labels) / 6
