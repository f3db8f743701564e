"""Refitting the crowd's average and the calibration as votes on controls come in."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from operator import attrgetter
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Max, Min, QuerySet
from django.utils import timezone

from fusion.calibration import Calibration, fit_calibration
from fusion.reliability import Crowd, fit_crowd
from fusion.rules import Votes, expected_tallies
from gameserver.accounts.models import Rule, SiteSettings, User
from gameserver.cells.models import MEASURING
from gameserver.game import queries
from gameserver.game.classes import weighing
from gameserver.game.handover import FRAME_LIFETIME
from gameserver.game.models import DECIDED, LABELS, Answer, CrowdFit, Player, Skill, Vote
from gameserver.game.models.players import CALIBRATION, CLASS_FIT, CROWD, TALLY
from gameserver.game.reliability import BATCH, WEIGHT_FIELDS, set_weights, weigh_players
from gameserver.questions.models import THIN, Question, State, class_count
from gameserver.sql.bulk import batches, update_rows

_RECENT_VOTES = 60_000  # 3,000 controls at twenty votes each; older ones add little.
_RECENT_PLAYERS = 2_000
# A refit is due when the votes have grown by a quarter, within these bounds. Every open slide is
# then recounted, so a fit that rests on many votes waits until they have doubled.
_MIN_GROWTH, _MAX_GROWTH, _MANY_VOTES = 500, 250_000, 10_000


def refits_due() -> list[str]:
    """The questions whose fit is out of date."""
    rule, last_vote = SiteSettings.current().rule, _last_vote()
    played = Question.objects.filter(project__state__in=[State.OPEN, State.PAUSED])
    return [each.pk for each in played if _is_due(each, rule, last_vote)]


def _is_due(question: Question, rule: str, last_vote: int) -> bool:
    fit = queries.current_fit(question.pk)
    if not fit.pk or (fit.rule, fit.library_version) != (rule, question.controls_version):
        return True
    # Votes are numbered across all questions, so a question's are measured from its first fit.
    if (growth := last_vote - fit.last_vote) < _MIN_GROWTH:
        return False
    began = CrowdFit.objects.filter(question=question).aggregate(at=Min("last_vote"))["at"]
    votes = fit.last_vote - began
    is_enough = growth >= (votes // 4 if votes < _MANY_VOTES else min(votes, _MAX_GROWTH))
    return is_enough and _played_since(question.pk, fit.created_at).exists()


def refit(question: str = THIN) -> CrowdFit:
    """Append a new fit, and weigh every player by it."""
    began, last_vote, rule = timezone.now(), _last_vote(), SiteSettings.current().rule
    version = Question.objects.get(pk=question).controls_version
    if queries.current_fit(question).library_version != version:
        for batch in batches(_read_former_controls(question), BATCH):
            weigh_players(batch)
    fit = CrowdFit(question_id=question, rule=rule, library_version=version, last_vote=last_vote)
    if classes := class_count(question):  # Its weights are worked out when votes are counted.
        votes = _recent_votes(question).values_list("cell", "player", "answer", "cell__reference")
        fitted = weighing.fit_to(list(votes[:_RECENT_VOTES])[::-1], classes, rule)
        fit.crowd_values = CLASS_FIT.dump(fitted)
        fit.save()
        return fit
    skills = Skill.objects.filter(question=question)
    people = skills.filter(controls_read__gt=0).exclude(player__in=_sample_players())
    recent = people.order_by("-last_dealt_at").only("control_counts")[:_RECENT_PLAYERS]
    crowd = fit_crowd(skill.tally for skill in recent)
    fit.crowd_values = CROWD.dump(crowd)
    fit.calibration_values = CALIBRATION.dump(_calibrate(question, crowd, rule))
    consensus = _consensus_counts(question) if rule == Rule.DAWID_SKENE else {}
    # The players go first, since a slide recounts its votes when it meets a new fit.
    _apply_to(skills, fit, consensus)
    fit.save()
    # Those who are playing may have been weighed by the old fit meanwhile.
    _apply_to(_played_since(question, began), fit, consensus)
    return fit


def _played_since(question: str, time: datetime) -> QuerySet[Skill]:
    return Skill.objects.filter(question=question, last_dealt_at__gte=time - FRAME_LIFETIME)


def _apply_to(skills: QuerySet[Skill], fit: CrowdFit, consensus: Mapping[int, Any]) -> None:
    weighed = skills.exclude(sensitivity=None).order_by("player").values_list("player", flat=True)
    for batch in batches(weighed, BATCH):
        _apply(fit, batch, consensus)


@transaction.atomic
def _apply(fit: CrowdFit, player_ids: list[int], consensus: Mapping[int, Any]) -> None:
    # A locked player is being dealt to or weighed, and is weighed again with their next frame.
    free = Player.objects.select_for_update(no_key=True, skip_locked=True)
    locked = list(free.filter(pk__in=player_ids).values_list("pk", flat=True))
    skills = list(Skill.objects.filter(player__in=locked, question=fit.question_id))
    for each in skills:
        each.consensus_counts = consensus.get(each.player_id)
        set_weights(each, fit)
    fields = ["consensus_counts", *WEIGHT_FIELDS]
    update_rows(Skill, fields, map(attrgetter("pk", *fields), skills))


def _last_vote() -> int:
    return Vote.objects.aggregate(last=Max("pk"))["last"] or 0


def _sample_players() -> QuerySet[User, int]:
    """Those who read the sample slide say nothing of people. A simulation's own are active."""
    return User.objects.filter(is_simulated=True, is_active=False).values_list("pk", flat=True)


def _read_former_controls(question: str) -> list[int]:
    votes = Vote.objects.filter(is_control=True, cell__question=question).exclude(
        cell__pool__in=MEASURING
    )
    return list(votes.values_list("player", flat=True).distinct())


def _recent_votes(question: str) -> QuerySet[Vote]:
    """People's decided votes on controls, newest first."""
    votes = queries.control_votes(question).filter(answer__in=list(LABELS))
    return votes.exclude(player__in=_sample_players()).order_by("-pk")


def _calibrate(question: str, crowd: Crowd, rule: str) -> Calibration:
    rows = _recent_votes(question).values_list(
        "cell", "player", "answer", "cell__reference", "cell__machine_evidence", "cell__is_drawn"
    )
    recent = list(rows[:_RECENT_VOTES])[::-1]
    cell, player, answer, infected, machine, is_drawn = zip(*recent) if recent else [()] * 6  # noqa: B905
    said = [each == Answer.INFECTED for each in answer]
    scores = np.array(machine, dtype=float)
    fitted = fit_calibration(cell, player, said, infected, scores, crowd=crowd, rule=rule)
    # Drawn cells can show how players' errors go together, but not on real blood.
    return replace(fitted, calibrated=False, joint_calibrated=False) if any(is_drawn) else fitted


def _consensus_counts(question: str) -> dict[int, dict[str, float]]:
    votes = (
        queries.counted_votes().filter(cell__question=question, answer__in=DECIDED).order_by("-pk")
    )
    rows = list(votes.values_list("cell", "player", "answer", "cell__reference")[:_RECENT_VOTES])
    table = Votes.of(
        [row[0] for row in rows],
        [row[1] for row in rows],
        [row[2] == Answer.INFECTED for row in rows],
    )
    gold = {cell: int(infected) for cell, _, _, infected in rows if infected is not None}
    return {int(player): TALLY.dump(each) for player, each in expected_tallies(table, gold).items()}
