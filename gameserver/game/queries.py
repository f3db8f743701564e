from datetime import timedelta

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull
from django.utils import timezone

from fusion import live
from fusion.calibration import DEFAULT_CALIBRATION
from fusion.reliability import DEFAULT_CROWD
from gameserver.cells import queue
from gameserver.cells.models import MEASURING, QueuedCell
from gameserver.game.models import CrowdFit, SetAside, Skill, Vote
from gameserver.game.models.players import CALIBRATION, CLASS_FIT, CROWD
from gameserver.questions.models import THIN, class_count
from gameserver.sql.statements import Select

ACTIVE_FOR = timedelta(minutes=10)


def counted_votes() -> QuerySet[Vote]:
    """The votes that stand. Everything derived starts from here."""
    return Vote.objects.filter(
        Q(frame__set_aside=SetAside.NO) | Q(frame__set_aside=SetAside.LAPSE, is_control=True)
    )


def slide_votes() -> QuerySet[Vote]:
    return counted_votes().filter(is_control=False)


def control_votes(question: str = THIN) -> QuerySet[Vote]:
    """What a control taught goes with it if it leaves the library, or comes to be doubted."""
    return counted_votes().filter(
        is_control=True, cell__pool__in=MEASURING, cell__question=question
    )


def current_fit(question: str = THIN) -> CrowdFit:
    """The latest fit, or the shipped defaults (unsaved) on a site that has none yet."""
    if latest := _latest_fit(question=question):
        return latest[0]
    if classes := class_count(question):
        values = CLASS_FIT.dump(live.Question.new(classes))
        return CrowdFit(question_id=question, crowd_values=values)
    return CrowdFit(
        question_id=question,
        crowd_values=CROWD.dump(DEFAULT_CROWD),
        calibration_values=CALIBRATION.dump(DEFAULT_CALIBRATION),
    )


_latest_fit = Select(CrowdFit, "WHERE question_id = :question ORDER BY id DESC LIMIT 1")


def active_skills() -> QuerySet[Skill]:
    """Of those who are playing now and whose votes carry weight."""
    now = timezone.now()
    # A later time than that was written before the clock was set back.
    return able_skills().filter(last_dealt_at__range=(now - ACTIVE_FOR, now + ACTIVE_FOR))


def able_skills() -> QuerySet[Skill]:
    """Of those who would be dealt cells that want votes."""
    return Skill.objects.select_related("player__user").filter(
        qualified_at__isnull=False,
        is_informative=True,
        player__is_rushing=False,
        needs_practice=False,
        player__is_suspended=False,
        player__user__is_active=True,
    )


def unread_by(skill: Skill) -> QuerySet[QueuedCell]:
    """The queued cells that the player may see and has not voted on."""
    votes = Vote.objects.filter(is_control=False, cell=OuterRef("cell"), player=skill.player_id)
    # PostgreSQL turns NOT EXISTS into a join, which may read every vote that the player has cast.
    return queue.open_to(skill.player.user).filter(IsNull(Subquery(votes.values("cell")), True))
