from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db.models import Count, Max, Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from gameserver.accounts.models import User
from gameserver.game.models import Exam, Period, Player, PracticeRecord, Team
from gameserver.game.practice.exams import GRACE
from gameserver.game.rewards.leaderboard import points_of
from gameserver.game.teams.actions import can_lead


@dataclass(frozen=True)
class Rates:
    sensitivity: float | None = None
    specificity: float | None = None


@dataclass(frozen=True)
class Results:
    """What a member shows to the leader alone."""

    passed_gate: bool
    needs_practice: bool
    frames: int
    play: Rates
    practice_cells: int
    practice: Rates
    exams: int
    exams_passed: int
    last_exam: Rates
    last_exam_passed: bool
    last_exam_at: datetime | None


@dataclass(frozen=True)
class Member:
    id: int
    nickname: str
    week_points: int
    points: int
    results: Results | None


def teams_of(user: User) -> QuerySet[Team]:
    return _teams().filter(pk__in=Team.objects.filter(members=user.pk)).order_by("name")


def teams_open_to(user: User) -> QuerySet[Team]:
    return _teams() if user.is_admin else teams_of(user)


def team_with_code(code: str) -> QuerySet[Team]:
    return _teams().filter(code=code)


def joining_link(request: HttpRequest, team: Team) -> str:
    address = reverse("team-join", args=[team.code])
    return settings.SITE_URL + address if settings.SITE_URL else request.build_absolute_uri(address)


def members_of(team: Team, viewer: User) -> list[Member]:
    """This week's best first."""
    players = list(
        team.members.select_related("user")
        .annotate(week_points=points_of(Period.WEEK), points=points_of(Period.ALL))
        .order_by("-week_points", "-points", "user__username")
    )
    results = _results(players) if can_lead(viewer, team) else {}
    return [
        Member(each.pk, each.user.nickname, each.week_points, each.points, results.get(each.pk))
        for each in players
    ]


def _teams() -> QuerySet[Team]:
    return Team.objects.select_related("leader__user").annotate(size=Count("members"))


def _results(players: Sequence[Player]) -> dict[int, Results]:
    practice = PracticeRecord.objects.in_bulk([player.pk for player in players])
    over = Q(finished_at__isnull=False) | Q(ends_at__lte=timezone.now() - GRACE)
    sittings = Exam.objects.filter(over, player__in=players).values_list("player")
    rows = list(
        sittings.annotate(Count("pk"), passes=Count("pk", filter=Q(passed=True)), last=Max("pk"))
    )
    counts = {player: (sat, passed) for player, sat, passed, _ in rows}
    latest = Exam.objects.filter(pk__in=[row[-1] for row in rows]).defer("cells", "mistakes")
    exams = {exam.player_id: exam for exam in latest}
    results = {}
    for player in players:
        record, exam = practice.get(player.pk, PracticeRecord()), exams.get(player.pk)
        sat, passed = counts.get(player.pk, (0, 0))
        results[player.pk] = Results(
            passed_gate=player.qualified_at is not None,
            needs_practice=player.needs_practice,
            frames=player.frames_answered,
            play=Rates(player.sensitivity, player.specificity) if player.controls_read else Rates(),
            practice_cells=record.cells,
            practice=Rates(record.sensitivity, record.specificity),
            exams=sat,
            exams_passed=passed,
            last_exam=Rates(exam.sensitivity, exam.specificity) if exam else Rates(),
            last_exam_passed=bool(exam and exam.passed),
            last_exam_at=exam.started_at if exam else None,
        )
    return results
