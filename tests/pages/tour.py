"""Every page that a player can meet, with something on it."""

from datetime import timedelta

from django.utils import timezone

from gameserver.game.answering import answer_frame
from gameserver.game.courses.actions import assign, sit
from gameserver.game.dealing import deal
from gameserver.game.models import Answer, Mode, Player, Skill
from gameserver.game.practice import exams
from gameserver.game.teams import actions
from tests.factories import make_library, make_player, play, right_answers

# As long as they can be, and with no letters, so that they read the same in any language.
NICKNAME, TEAM = "8" * 30, "9" * 40


def sit_exam(user, missed=0):
    """Sit a whole exam, missing so many of its parasites."""
    exam = exams.start_exam(user)
    for _ in range(4):
        frame = deal(user, Mode.EXAM)
        answers = right_answers(frame)
        while missed and Answer.INFECTED in answers:
            answers[answers.index(Answer.INFECTED)] = Answer.HEALTHY
            missed -= 1
        answer_frame(user, frame.key, answers)
    return exam


def make_tour():
    """The paths to visit, by who visits them. `None` is a stranger."""
    make_library(teaching=(24, 72))
    leader, suspended, sent_back = (make_player(name) for name in (NICKNAME, "001", "002"))
    team = actions.create_team(leader, TEAM)
    actions.join_team(sent_back, team)
    play(leader, frames=10)
    exam = sit_exam(leader, missed=5)
    for _ in range(2):
        frame = deal(leader, Mode.PRACTICE)
        answer_frame(leader, frame.key, right_answers(frame))
    task = {"question": "thin", "target": 3, "due_at": timezone.now() + timedelta(days=1)}
    paper, race = (assign(leader, team, task=each, **task) for each in ("exam", "race"))
    sit(sent_back, paper)
    sit_exam(sent_back, missed=5)
    Player.objects.filter(user=suspended).update(is_suspended=True)
    Skill.objects.filter(player=sent_back.pk).update(needs_practice=True)
    return {
        None: [
            "/",
            "/guide/",
            "/daily/",
            "/hunt/",
            "/offline/",
            "/nowhere/",
            "/accounts/login/",
            "/accounts/register/",
            "/accounts/reset/",
            f"/teams/join/{team.code}/",
        ],
        leader: [
            "/play/",
            "/leaderboard/",
            "/leaderboard/teams/",
            "/profile/",
            "/practice/",
            f"/practice/exams/{exam.pk}/",
            "/summary/",
            f"/teams/{team.pk}/assignments/",
            f"/assignments/{paper.pk}/",
            f"/assignments/{race.pk}/board/",
            "/teams/",
            f"/teams/{team.pk}/",
            "/accounts/",
            "/accounts/password/",
            "/accounts/delete/",
        ],
        suspended: ["/play/"],
        sent_back: ["/play/", f"/assignments/{paper.pk}/"],
    }
