from django.db.models import QuerySet
from django.utils.translation import gettext as _

from gameserver.accounts.models import User
from gameserver.game.models import Player, Skill
from gameserver.questions.models import THIN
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


def skill_of(user: User, question: str = THIN) -> Skill:
    return skill_at(player_of(user), question)


def locked_skill(user: User, question: str = THIN) -> Skill:
    return skill_at(locked_player(user), question)


def skill_at(player: Player, question: str) -> Skill:
    found = _skill(player.pk, question)
    skill = (found or Skill.objects.get_or_create(player=player, question_id=question))[0]
    skill.player = player
    return skill


@Prepared
def _skill(player: int, question: str) -> QuerySet[Skill]:
    return Skill.objects.filter(player=player, question=question)


@Prepared
def _player(user: int) -> QuerySet[Player]:
    return Player.objects.filter(user=user)


@Prepared
def _locked(user: int) -> QuerySet[Player]:
    return Player.objects.select_for_update(no_key=True).filter(user=user)


def require_not_suspended(player: Player) -> None:
    if player.is_suspended:
        raise Refused(_("An admin has suspended your play. You can still practise."), "suspended")
