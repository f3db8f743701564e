"""Each player's sensitivity, specificity and weight.

They are worked out afresh from the player's latest votes each time, so doing it twice is harmless.
"""

from dataclasses import asdict, replace

from django.db import transaction

from fusion import reliability
from fusion.rules import vote_weights
from gameserver.accounts.models import Rule
from gameserver.game import handover, queries
from gameserver.game.models import Answer, CrowdFit, Player, Stage
from gameserver.jobs.owed import wake

WEIGHT_FIELDS = [
    "sensitivity",
    "sensitivity_low",
    "sensitivity_high",
    "specificity",
    "specificity_low",
    "specificity_high",
    "is_informative",
    "weight_infected",
    "weight_healthy",
]


@transaction.atomic
def weigh_player(player_id: int, fit: CrowdFit) -> None:
    """Bring a player's reliability up to date, and pass their answered frames on to fusion."""
    player = Player.objects.select_for_update(no_key=True).get(pk=player_id)
    before = player.tally
    _count_controls(player)
    set_weights(player, fit)
    player.save(update_fields=["controls_read", "control_counts", *WEIGHT_FIELDS])
    if reliability.has_collapsed(before, player.tally):
        handover.fuse_again(player)
    if player.frames.filter(stage=Stage.ANSWERED).update(stage=Stage.WEIGHED):
        wake("diagnosis.fuse")


def set_weights(player: Player, fit: CrowdFit) -> None:
    """Fill in `WEIGHT_FIELDS` from the player's counts. The caller saves."""
    tally = player.tally
    rates = asdict(reliability.rates(tally, fit.crowd))
    player.is_informative = rates.pop("informative")
    for field, value in rates.items():
        setattr(player, field, value)
    if fit.rule == Rule.DAWID_SKENE and player.consensus_counts:
        tally = replace(reliability.Tally(**player.consensus_counts), inattention=tally.inattention)
    weights = vote_weights(fit.rule, tally, fit.crowd) if player.is_informative else (0.0, 0.0)
    player.weight_infected, player.weight_healthy = weights


def _count_controls(player: Player) -> None:
    votes = queries.control_votes().filter(player=player).order_by("-pk")
    # A control met again, as happens with a small library, counts once: by its latest answer.
    latest: dict[int, tuple[bool, bool]] = {}
    rows = votes.values_list("cell", "cell__reference", "answer")[: reliability.MEMORY]
    for cell, infected, answer in rows:
        latest.setdefault(cell, (bool(infected), answer == Answer.INFECTED))
    oldest_first = list(reversed(latest.values()))
    tally = reliability.tally([row[0] for row in oldest_first], [row[1] for row in oldest_first])
    player.control_counts = asdict(tally)
    player.controls_read = len(latest)
