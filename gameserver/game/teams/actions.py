from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.models import User
from gameserver.game.models import Player, Team
from gameserver.game.players import locked_player
from gameserver.game.rewards.totals import update_teams
from gameserver.questions.models import new_code
from gameserver.refusal import Refused

MAX_TEAMS = 20  # For one player: a teacher's classes over a few years.
MAX_MEMBERS = 500


@transaction.atomic
def create_team(user: User, name: str) -> Team:
    player = _player_with_room(user)
    try:
        team = Team.objects.create(name=" ".join(name.split()), leader=player)
    except IntegrityError:
        raise Refused(_("Another team has that name."), "name_taken") from None
    team.members.add(player)
    update_teams([team.pk])
    return team


@transaction.atomic
def join_team(user: User, team: Team) -> None:
    """Joining twice changes nothing."""
    if team.members.filter(pk=user.pk).exists():
        return
    player = _player_with_room(user)
    if team.removed.contains(player):
        message = _("You were removed from this team. You can join again if its leader allows it.")
        raise Refused(message, "removed_from_team")
    if team.members.count() >= MAX_MEMBERS:
        raise Refused(_("This team is full."), "team_full")
    team.members.add(player)
    update_teams([team.pk])


@transaction.atomic
def remove_member(actor: User, team: Team, member: Player) -> None:
    """Anyone may leave. Only the leader may remove another, who then cannot come back unasked."""
    if actor.pk != member.pk:
        require_leader(actor, team)
    if member.pk == team.leader_id:
        # Members agreed to show their results to this leader, so the post cannot be handed on.
        raise Refused(_("A leader cannot leave, but can close the team."), "leader_stays")
    team.members.remove(member)
    team.real_names.filter(player=member).delete()
    if actor.pk != member.pk:
        team.removed.add(member)
    update_teams([team.pk])


@transaction.atomic
def give_name(user: User, team: Team, name: str) -> None:
    """Tell the leader, and nobody else, who they are. An empty name takes that back."""
    player = locked_player(user)
    team.real_names.filter(player=player).delete()
    if name and team.members.contains(player):
        team.real_names.create(player=player, name=name)


def allow_back(actor: User, team: Team, player_id: int) -> None:
    """They may use the link again. Joining shows their results, so it stays their choice."""
    require_leader(actor, team)
    team.removed.remove(*team.removed.filter(user__pk=player_id))


def renew_link(actor: User, team: Team) -> None:
    """The old link stops working."""
    require_leader(actor, team)
    team.code = new_code()
    team.save(update_fields=["code"])


@transaction.atomic
def close_team(actor: User, team: Team) -> None:
    require_leader(actor, team)
    audit.record(actor, "team.closed", team)
    team.delete()


def can_lead(user: User, team: Team) -> bool:
    return user.pk == team.leader_id or user.is_admin


def require_leader(user: User, team: Team) -> None:
    if not can_lead(user, team):
        raise PermissionDenied


def _player_with_room(user: User) -> Player:
    player = locked_player(user)
    if player.teams.count() >= MAX_TEAMS:
        raise Refused(_("You are in as many teams as one player can be."), "too_many_teams")
    return player
