import csv
import io
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from gameserver.game.courses import actions, queries
from gameserver.game.daily.puzzles import frame_of, todays_puzzle
from gameserver.game.models import Assignment, Exam, Mode, Skill
from gameserver.game.own_data.deletion import delete_account
from gameserver.game.players import skill_of
from gameserver.game.practice.exams import start_exam
from gameserver.game.teams.actions import create_team, join_team, remove_member
from gameserver.projects.actions import change_project, remove_picture
from gameserver.refusal import Refused
from tests.factories import client_for, make_admin, make_library, make_user
from tests.learning.makers import answers_to, days_on, finish_exam, read_frame
from tests.projects.makers import make_project

pytestmark = pytest.mark.django_db


@pytest.fixture
def team():
    make_library(teaching=(30, 80), controls=(0, 0))
    team = create_team(make_user("leader", may_own_projects=True), "Class")
    team.students = [make_user(name) for name in ("a", "b", "c")]
    for user in team.students:
        join_team(user, team)
    return team


def assign(team, task, target=None, question="thin"):
    return actions.assign(
        team.leader.user, team, question=question, task=task, target=target, due_at=days_on(1)
    )


def gradebook(team):
    text = (
        client_for(team.leader.user)
        .get(f"/teams/{team.pk}/gradebook.csv")
        .content.decode("utf-8-sig")
    )
    return list(csv.reader(io.StringIO(text)))[1:]


def comes_due(assignment):
    Assignment.objects.update(due_at=timezone.now() - timedelta(minutes=1))
    Exam.objects.update(ends_at=timezone.now() - timedelta(minutes=1))
    assignment.refresh_from_db()


@pytest.mark.parametrize(
    ("sent", "faults"),
    [
        ({"task": "exam"}, {"due"}),
        ({"task": "exam", "due": "2001-01-01"}, {"due"}),
        ({"task": "rating", "due": days_on(2).date()}, {"rating"}),
        ({"task": "race", "minutes": 99}, {"minutes"}),
        ({"task": "advanced", "due": days_on(2).date()}, {"__all__"}),
        ({"task": "race", "minutes": 2, "question": "stage"}, {"question"}),
    ],
)
def test_an_assignment_that_cannot_be_set_says_why(team, sent, faults):
    page = client_for(team.leader.user).post(
        f"/teams/{team.pk}/assignments/", {"question": "thin"} | sent, format="multipart"
    )
    assert (set(page.context["form"].errors), Assignment.objects.count()) == (faults, 0)


def test_the_class_gets_one_paper_in_different_orders_and_the_leader_sees_every_attempt(team):
    paper, (a, b, _) = assign(team, "exam"), team.students
    hardest, *others = [cell for cell, label in paper.paper if label][:6]

    failed = finish_exam(actions.sit(a, paper), lambda slot: slot.cell in (hardest, *others))
    finish_exam(actions.sit(a, paper))
    passed = finish_exam(actions.sit(b, paper), lambda slot: slot.cell == hardest)

    assert failed.cells != passed.cells
    assert sorted(failed.cells) == sorted(passed.cells) == sorted(map(list, paper.paper))
    page = client_for(team.leader.user).get(f"/assignments/{paper.pk}/").context
    assert [[each.result.passed for each in attempts] for _, attempts in page["grades"]] == [
        [False, True],
        [True],
        [],
    ]
    assert [(each.missed, each.readers) for each in page["missed"]] == [(2, 2)] + [(1, 2)] * 5
    assert page["missed"][0].tile.endswith(f"/{[cell for cell, _ in paper.paper].index(hardest)}/")
    assert gradebook(team) == [
        ["a", "", "1", "100.0", "87.5", "2"],
        ["b", "", "1", "97.9", "97.9", "1"],
        ["c", "", "0", "", "", "0"],
    ]


def test_the_papers_answers_stay_secret_until_it_is_due_and_it_then_closes(team):
    paper, user = assign(team, "exam"), team.students[0]
    exam, client = finish_exam(actions.sit(user, paper), lambda slot: True), client_for(user)
    why = f"/api/v1/frames/{exam.mistakes[0][0]}/tiles/0/explanation/"
    assert client.get("/api/v1/exams/").json()[0]["result"]["review"] == []
    assert client.get(why).status_code == 404

    comes_due(paper)

    assert len(client.get("/api/v1/exams/").json()[0]["result"]["review"]) == 96
    assert client.get(why).status_code == 200
    with pytest.raises(Refused, match="not open"):
        actions.sit(user, paper)


def test_a_paper_is_no_way_back_from_a_lapse_and_waits_for_a_running_exam(team):
    paper, user = assign(team, "exam"), team.students[0]
    Skill.objects.filter(pk=skill_of(user).pk).update(needs_practice=True)
    first = actions.sit(user, paper)
    assert actions.sit(user, paper) == first

    assert finish_exam(first).passed
    assert skill_of(user).needs_practice
    start_exam(user)
    with pytest.raises(Refused, match="Finish the exam"):
        actions.sit(user, paper)


def test_frames_and_ratings_count_from_when_they_are_set_until_they_are_due(team):
    a, b, _ = team.students
    read_frame(b)
    assign(team, "frames", 3)
    assign(team, "rating", 1100)
    for _ in range(6):
        read_frame(a, is_wrong=lambda slot: slot.cell % 4 == 0)
    read_frame(b)  # Their rating is high, but provisional.
    Assignment.objects.update(due_at=timezone.now())
    read_frame(b)

    first, second, _ = gradebook(team)

    assert (first[2:5], int(first[5]) > 1100, second[2:]) == (
        ["1", "6", "1"],
        True,
        ["0", "1", "0", ""],
    )


def test_a_race_is_won_on_accuracy_first_and_shows_no_score_until_it_is_final(team):
    race, (quick, careful, slow) = assign(team, "race", 3), team.students
    with pytest.raises(Refused):
        actions.sit(quick, race)
    for _ in range(2):
        actions.start_race(team.leader.user, race)
    race.refresh_from_db()

    finish_exam(actions.sit(quick, race), lambda slot: slot.cell == race.paper[0][0])
    Exam.objects.update(finished_at=F("started_at"))
    exam = finish_exam(actions.sit(careful, race))
    Exam.objects.filter(pk=exam.pk).update(finished_at=F("started_at") + timedelta(minutes=2))
    actions.sit(slow, race)
    read_frame(slow, Mode.EXAM)

    board = [
        (each.nickname, each.rank, each.seen, each.score is None)
        for each in queries.runners_of(race)
    ]
    assert board == [("b", 1, 48, False), ("a", 2, 48, False), ("c", None, 24, True)]
    assert actions.sit(careful, race) == exam
    comes_due(race)
    assert [row[-1] for row in gradebook(team)] == ["2", "1", "3"]


def test_a_real_name_reaches_only_the_leader_and_goes_when_the_student_does(team):
    a, b, c = team.students
    race = assign(team, "race", 1)
    for user in (a, b):
        client_for(user).post(f"/teams/{team.pk}/name/", {"name": "=Real Name"}, format="multipart")

    assert [row[1] for row in gradebook(team)] == ["'=Real Name", "'=Real Name", ""]
    assert "Real Name" in client_for(a).get("/api/v1/account/export/").text
    paths = [
        f"/teams/{team.pk}/",
        f"/api/v1/teams/{team.pk}/",
        f"/assignments/{race.pk}/",
        f"/teams/{team.pk}/gradebook.csv",
    ]
    for client in (client_for(c), client_for(make_admin())):
        assert not any("Real Name" in client.get(path).text for path in paths)
    assert (
        "Real Name" not in client_for(team.leader.user).get(f"/assignments/{race.pk}/board/").text
    )

    remove_member(a, team, a.player)
    delete_account(b)
    assert not team.real_names.exists()


def test_a_leader_can_set_the_teams_own_project_but_not_one_that_it_cannot_play(team):
    own = make_project(team.leader.user, access="team", team=team.pk)
    make_project(team.leader.user, examples=2, access="link")
    assert [each.pk for each in queries.questions_for(team)] == ["thin", own.pk]

    assert finish_exam(actions.sit(team.students[0], assign(team, "exam", question=own.pk))).passed


def test_a_removed_example_leaves_the_paper_and_the_puzzle(team):
    project, user = make_project(), team.students[0]
    paper, puzzle = assign(team, "exam", question=project.pk), todays_puzzle(project.pk)
    cell = puzzle.layout[0][0]
    finish_exam(actions.sit(user, paper), lambda slot: slot.cell == cell)
    puzzle.solutions.create(player=user.player, answers=answers_to(frame_of(puzzle)))

    remove_picture(project.owner, project.pictures.get(cell=cell))

    paper.refresh_from_db()
    assert cell not in dict(actions.sit(user, paper).cells)
    assert queries.most_missed(paper, [user.player]) == []
    assert client_for(user).get(f"/daily/{project.pk}/").context["score"] == "11/11"


def test_an_assignment_shows_nothing_of_a_project_that_has_shut_the_class_out(team):
    project, client = make_project(), client_for(team.leader.user)
    paper = assign(team, "exam", question=project.pk)
    tile = f"/api/v1/assignments/{paper.pk}/tiles/0/"
    assert client.get(tile).status_code == 200

    change_project(project.owner, project, access="link")

    assert client.get(tile).status_code == 404
    assert project.title not in client.get(f"/teams/{team.pk}/").text
