from django.db.models import QuerySet
from django.utils.translation import gettext as _

from gameserver.accounts.models import User
from gameserver.game.models import Player
from gameserver.refusal import Refused
from gameserver.sql.prepared import Prepared


def player_of(user: User) -> Player:
    """Every account can play; its row is made on first use."""
    player = (_player(user.pk) or Player.objects.get_or_create(user=user))[0]
    player.user = user
    return player


def locked_player(user: User) -> Player:
    """The same, locked until the transaction ends, so that two tabs take turns."""
    (player,) = _locked(user.pk) or _locked(player_of(user).pk)
    player.user = user
    return player


@Prepared
def _player(user: int) -> QuerySet[Player]:
    return Player.objects.filter(user=user)


@Prepared
def _locked(user: int) -> QuerySet[Player]:
    return Player.objects.select_for_update(no_key=True).filter(user=user)


def require_not_suspended(player: Player) -> None:
    if player.is_suspended:
        raise Refused(_("An admin has suspended your play. You can still practise."), "suspended")
