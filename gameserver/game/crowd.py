"""Refitting the crowd's average and the calibration as votes on controls come in."""

from collections.abc import Mapping
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from fusion.calibration import Calibration, fit_calibration
from fusion.reliability import Crowd, fit_crowd
from fusion.rules import Votes, expected_tallies
from gameserver.accounts.models import Rule, SiteSettings, User
from gameserver.cells.models import Pool
from gameserver.game import queries
from gameserver.game.handover import FRAME_LIFETIME
from gameserver.game.models import DECIDED, Answer, CrowdFit, Player, Vote
from gameserver.game.models.players import CALIBRATION, CROWD, TALLY
from gameserver.game.reliability import BATCH, WEIGHT_FIELDS, set_weights, weigh_players
from gameserver.sql.bulk import batches, update_rows

_RECENT_VOTES = 60_000  # 3,000 controls at twenty votes each; older ones add little.
_RECENT_PLAYERS = 2_000
# A refit is due when the votes have grown by a quarter, within these bounds.
_MIN_GROWTH, _MAX_GROWTH = 500, 100_000


def refit_is_due() -> bool:
    site, fit = SiteSettings.current(), queries.current_fit()
    if not fit.pk or (fit.rule, fit.library_version) != (site.rule, site.controls_version):
        return True
    return _last_vote() - fit.last_vote >= min(max(fit.last_vote // 4, _MIN_GROWTH), _MAX_GROWTH)


def refit() -> CrowdFit:
    """Append a new fit, and weigh every player by it."""
    began = timezone.now()
    site, previous, last_vote = SiteSettings.current(), queries.current_fit(), _last_vote()
    if previous.library_version != site.controls_version:
        readers = _read_former_controls()
        for batch in batches(readers, BATCH):
            weigh_players(batch, previous)
    people = Player.objects.filter(controls_read__gt=0).exclude(user__in=_sample_players())
    recent = people.order_by("-last_dealt_at").only("control_counts")[:_RECENT_PLAYERS]
    crowd = fit_crowd(player.tally for player in recent)
    fit = CrowdFit(
        rule=site.rule,
        library_version=site.controls_version,
        last_vote=last_vote,
        crowd_values=CROWD.dump(crowd),
        calibration_values=CALIBRATION.dump(_calibrate(crowd, site.rule)),
    )
    consensus = _consensus_counts() if site.rule == Rule.DAWID_SKENE else {}
    weighed = Player.objects.exclude(sensitivity=None).order_by("pk").values_list("pk", flat=True)
    # The players go first, since a slide recounts its votes when it meets a new fit.
    for batch in batches(weighed.all(), BATCH):
        _apply(fit, batch, consensus)
    fit.save()
    # Those who are playing may have been weighed by the old fit meanwhile.
    for batch in batches(weighed.filter(last_dealt_at__gte=began - FRAME_LIFETIME), BATCH):
        _apply(fit, batch, consensus)
    return fit


@transaction.atomic
def _apply(fit: CrowdFit, player_ids: list[int], consensus: Mapping[int, Any]) -> None:
    # A locked player is being dealt to or weighed, and is weighed again with their next frame.
    free = Player.objects.select_for_update(no_key=True, skip_locked=True)
    players = list(free.filter(pk__in=player_ids))
    for each in players:
        each.consensus_counts = consensus.get(each.pk)
        set_weights(each, fit)
    fields = ["consensus_counts", *WEIGHT_FIELDS]
    update_rows(Player, fields, map(attrgetter("pk", *fields), players))


def _last_vote() -> int:
    return Vote.objects.aggregate(last=Max("pk"))["last"] or 0


def _sample_players() -> QuerySet[User, int]:
    """Those who read the sample slide say nothing of people. A simulation's own are active."""
    return User.objects.filter(is_simulated=True, is_active=False).values_list("pk", flat=True)


def _read_former_controls() -> list[int]:
    votes = Vote.objects.filter(is_control=True).exclude(cell__pool=Pool.CONTROL)
    return list(votes.values_list("player", flat=True).distinct())


def _calibrate(crowd: Crowd, rule: str) -> Calibration:
    votes = queries.control_votes().filter(answer__in=DECIDED).exclude(player__in=_sample_players())
    rows = votes.order_by("-pk").values_list(
        "cell", "player", "answer", "cell__reference", "cell__machine_evidence", "cell__is_drawn"
    )
    recent = list(rows[:_RECENT_VOTES])[::-1]
    cell, player, answer, infected, machine, is_drawn = zip(*recent) if recent else [()] * 6  # noqa: B905
    said = [each == Answer.INFECTED for each in answer]
    scores = np.array(machine, dtype=float)
    fitted = fit_calibration(cell, player, said, infected, scores, crowd=crowd, rule=rule)
    # Drawn cells can show how players' errors go together, but not on real blood.
    return replace(fitted, calibrated=False, joint_calibrated=False) if any(is_drawn) else fitted


def _consensus_counts() -> dict[int, dict[str, float]]:
    votes = queries.counted_votes().filter(answer__in=DECIDED).order_by("-pk")
    rows = list(votes.values_list("cell", "player", "answer", "cell__reference")[:_RECENT_VOTES])
    table = Votes.of(
        [row[0] for row in rows],
        [row[1] for row in rows],
        [row[2] == Answer.INFECTED for row in rows],
    )
    gold = {cell: int(infected) for cell, _, _, infected in rows if infected is not None}
    return {int(player): TALLY.dump(each) for player, each in expected_tallies(table, gold).items()}
