from django.utils.translation import gettext as _

from gameserver.accounts.models import User
from gameserver.game.models import Player, Skill
from gameserver.questions.models import THIN
from gameserver.refusal import Refused
from gameserver.sql.statements import Select

_player = Select(Player, "WHERE user_id = :id")
_locked = Select(Player, "WHERE user_id = :id FOR NO KEY UPDATE")
_skill = Select(Skill, "WHERE player_id = :player AND question_id = :question")


def player_of(user: User) -> Player:
    """Every account can play; its row is made on first use."""
    player = (_player(id=user.pk) or Player.objects.get_or_create(user=user))[0]
    player.user = user
    return player


def locked_player(user: User) -> Player:
    """The same, locked until the transaction ends, so that two tabs take turns."""
    (player,) = _locked(id=user.pk) or _locked(id=player_of(user).pk)
    player.user = user
    return player


def skill_of(user: User, question: str = THIN) -> Skill:
    return skill_at(player_of(user), question)


def locked_skill(user: User, question: str = THIN) -> Skill:
    return skill_at(locked_player(user), question)


def skill_at(player: Player, question: str) -> Skill:
    found = _skill(player=player.pk, question=question)
    skill = (found or Skill.objects.get_or_create(player=player, question_id=question))[0]
    skill.player = player
    return skill


def require_not_suspended(player: Player) -> None:
    if player.is_suspended:
        raise Refused(_("An admin has suspended your play. You can still practise."), "suspended")
