"""What an admin can do about a player."""

from datetime import datetime

from django.db import transaction
from django.db.models import Min
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.models import User
from gameserver.game import handover, reliability
from gameserver.game.fair_play import lapses
from gameserver.game.models import Measure, Player, Sanction, SetAside, Vote
from gameserver.game.players import locked_player
from gameserver.game.rewards.totals import teams_with, update_teams
from gameserver.refusal import Refused


@transaction.atomic
def suspend(actor: User, user: User, reason: str = "") -> None:
    """Stop them playing, and hide them from the leaderboards. Their votes so far still count."""
    player = locked_player(user)
    if player.is_suspended:
        raise Refused(_("This player is already suspended."), "already_suspended")
    player.is_suspended = True
    player.save(update_fields=["is_suspended"])
    update_teams(teams_with([player.pk]))
    handover.release_open_frames(player)
    _record(actor, player, Measure.SUSPENDED, reason)


@transaction.atomic
def reinstate(actor: User, user: User, reason: str = "") -> None:
    """Lift a suspension, and the need to pass the exam. Withdrawn votes stay withdrawn."""
    player = locked_player(user)
    if not (player.is_suspended or player.skills.filter(needs_practice=True).exists()):
        raise Refused(_("This player is not suspended."), "not_suspended")
    player.is_suspended = False
    player.save(update_fields=["is_suspended"])
    update_teams(teams_with([player.pk]))
    for skill in player.skills.all():
        lapses.let_return(skill)
    _record(actor, player, Measure.REINSTATED, reason)


@transaction.atomic
def withdraw_votes(actor: User, user: User, reason: str = "", since: datetime | None = None) -> int:
    """Withdraw their votes so far, or those `since` a time, and return how many.

    The cells reopen, and the points go. It cannot be undone.
    """
    player = locked_player(user)
    frames = player.frames.filter(number__isnull=False).exclude(set_aside=SetAside.WITHDRAWAL)
    if since:
        frames = frames.filter(answered_at__gte=since)
    first = frames.aggregate(first=Min("number"))["first"]
    if first is None:
        raise Refused(_("This player has no votes to withdraw."), "no_votes")
    votes = Vote.objects.filter(frame__in=frames).count()
    _record(
        actor,
        player,
        Measure.WITHDRAWN,
        reason,
        first_frame=first,
        last_frame=player.frames_answered,
    )
    # Their other votes are fused again too: the withdrawn controls had a part in their weight.
    handover.fuse_again(player, all_time=True)
    apply_withdrawals(player)
    reliability.weigh_players([player.pk])
    return votes


def apply_withdrawals(player: Player) -> None:
    """Mark the frames that the locked player's withdrawals name."""
    withdrawals = player.sanctions.filter(kind=Measure.WITHDRAWN)
    for span in withdrawals.values_list("first_frame", "last_frame"):
        handover.set_aside(player.frames.filter(number__range=span), SetAside.WITHDRAWAL)


def _record(actor: User, player: Player, kind: Measure, reason: str, **span: int) -> None:
    sanction = Sanction.objects.create(player=player, kind=kind, actor=actor, reason=reason, **span)
    action = "player.votes_withdrawn" if kind == Measure.WITHDRAWN else f"player.{kind}"
    audit.record(actor, action, player.user, sanction=sanction.pk, **span)
