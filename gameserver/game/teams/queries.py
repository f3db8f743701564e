from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db.models import Count, F, Q, QuerySet, Window
from django.db.models.functions import RowNumber
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from gameserver.accounts.access import user_of
from gameserver.accounts.models import User
from gameserver.game.models import Exam, Level, Period, Player, PracticeRecord, Skill, Team
from gameserver.game.practice.exams import GRACE
from gameserver.game.practice.papers import BASIC_CELLS
from gameserver.game.records import ControlRecord, control_records
from gameserver.game.rewards.leaderboard import points_of
from gameserver.game.teams.actions import can_lead
from gameserver.questions.models import THIN

_SITTINGS_LISTED = 20


@dataclass(frozen=True)
class Rates:
    sensitivity: float | None = None
    specificity: float | None = None


@dataclass(frozen=True)
class Sitting:
    """One exam that is over."""

    started_at: datetime
    sensitivity: float
    specificity: float
    passed: bool
    unread: int
    late: int


@dataclass(frozen=True)
class Results:
    """What a member shows to the leader alone."""

    passed_gate: bool
    needs_practice: bool
    frames: int
    controls: ControlRecord
    play: Rates
    practice_cells: int
    practice: Rates
    exams: int
    exams_passed: int
    last_exam: Rates
    last_exam_passed: bool
    last_exam_at: datetime | None
    sittings: list[Sitting]  # Newest first.


@dataclass(frozen=True)
class Member:
    id: int
    nickname: str
    real_name: str  # Empty unless they gave it, and the viewer leads the team or is them.
    week_points: int
    points: int
    results: Results | None


def teams_of(user: User) -> QuerySet[Team]:
    return _teams().filter(pk__in=Team.objects.filter(members=user.pk)).order_by("name")


def teams_open_to(user: User) -> QuerySet[Team]:
    return _teams() if user.is_admin else teams_of(user)


def team_with_code(code: str) -> QuerySet[Team]:
    return _teams().filter(code=code)


def details_of(request: HttpRequest, team: Team) -> dict[str, Any]:
    """All that the one who asks may see of a team."""
    viewer = user_of(request)
    leads = can_lead(viewer, team)
    return {
        "team": team,
        "link": joining_link(request, team) if leads else None,
        "members": members_of(team, viewer),
        "removed": removed_from(team) if leads else [],
    }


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
    given = (
        team.real_names.all()
        if viewer.pk == team.leader_id
        else team.real_names.filter(player=viewer.pk)
    )
    names = dict(given.values_list("player", "name"))
    return [
        Member(
            each.pk,
            each.user.nickname,
            names.get(each.pk, ""),
            each.week_points,
            each.points,
            results.get(each.pk),
        )
        for each in players
    ]


def removed_from(team: Team) -> list[User]:
    return list(User.objects.filter(player__removed_from=team, is_active=True).order_by("username"))


def _teams() -> QuerySet[Team]:
    return Team.objects.select_related("leader__user").annotate(size=Count("members"))


def _results(players: Sequence[Player]) -> dict[int, Results]:
    ids = [player.pk for player in players]
    theirs = Skill.objects.filter(player__in=ids, question=THIN).select_related("practice")
    skills, controls = {skill.player_id: skill for skill in theirs}, control_records(ids)
    is_over = Q(finished_at__isnull=False) | Q(ends_at__lte=timezone.now() - GRACE)
    exams = Exam.objects.filter(is_over, skill__in=skills.values(), level=Level.BASIC)
    rows = exams.values_list("skill__player").annotate(
        Count("pk"), passes=Count("pk", filter=Q(passed=True))
    )
    counts = {player: (sat, passed) for player, sat, passed in rows}
    sittings = _sittings(exams)
    results = {}
    for player in players:
        skill = skills.get(player.pk, Skill())
        record = getattr(skill, "practice", PracticeRecord())
        exam = next(iter(sittings[player.pk]), None)
        sat, passed = counts.get(player.pk, (0, 0))
        results[player.pk] = Results(
            passed_gate=skill.qualified_at is not None,
            needs_practice=skill.needs_practice,
            frames=player.frames_answered,
            controls=controls[player.pk],
            play=Rates(skill.sensitivity, skill.specificity) if skill.controls_read else Rates(),
            practice_cells=record.cells,
            practice=Rates(record.sensitivity, record.specificity),
            exams=sat,
            exams_passed=passed,
            last_exam=Rates(exam.sensitivity, exam.specificity) if exam else Rates(),
            last_exam_passed=bool(exam and exam.passed),
            last_exam_at=exam.started_at if exam else None,
            sittings=sittings[player.pk],
        )
    return results


def _sittings(exams: QuerySet[Exam]) -> defaultdict[int, list[Sitting]]:
    """Each player's latest, newest first."""
    numbered = exams.annotate(
        back=Window(RowNumber(), partition_by="skill", order_by="-pk"),
        unread=BASIC_CELLS - F("seen"),
    )
    latest = numbered.filter(back__lte=_SITTINGS_LISTED).order_by("-pk")
    sittings = defaultdict(list)
    for player, *values in latest.values_list(
        "skill__player", *(each.name for each in fields(Sitting))
    ):
        sittings[player].append(Sitting(*values))
    return sittings
