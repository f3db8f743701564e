from django.utils.translation import gettext as _

from gameserver.accounts.models import User
from gameserver.accounts.refusal import Refused
from gameserver.game.models import Player


def player_of(user: User) -> Player:
    """Every account can play; its row is made on first use."""
    player = Player.objects.get_or_create(user=user)[0]
    player.user = user
    return player


def locked_player(user: User) -> Player:
    """The same, locked until the transaction ends, so that two tabs take turns."""
    player = Player.objects.select_for_update(no_key=True).get_or_create(user=user)[0]
    player.user = user
    return player


def require_not_suspended(player: Player) -> None:
    if player.is_suspended:
        raise Refused(_("An admin has suspended your play. You can still practise."), "suspended")
