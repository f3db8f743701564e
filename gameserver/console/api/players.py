"""Comparing players, and acting on one."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from gameserver.accounts.access import user_of
from gameserver.accounts.models import User
from gameserver.console.api.base import (
    AdminList,
    AdminView,
    ConfusionSerializer,
    TextSearchSerializer,
)
from gameserver.console.crowd import experts, players
from gameserver.console.running import people
from gameserver.game.fair_play import sanctions
from gameserver.game.models import Sanction
from gameserver.game.rewards.api import ControlRecordSerializer
from gameserver.rest.http import REFUSED, validated


def _rate(name: str, meaning: str = "") -> serializers.FloatField:
    return serializers.FloatField(source=f"skill.{name}", allow_null=True, help_text=meaning)


class PlayerRecordSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="user.pk")
    nickname = serializers.CharField(source="user.nickname")
    is_expert = serializers.BooleanField(source="user.is_expert")
    may_own_projects = serializers.BooleanField(source="user.may_own_projects")
    is_simulated = serializers.BooleanField(source="user.is_simulated")
    state = serializers.ChoiceField(players.State.choices)
    points = serializers.IntegerField()
    frames = serializers.IntegerField(source="player.frames_answered")
    last_played_at = serializers.DateTimeField(source="skill.last_dealt_at", allow_null=True)
    controls_read = serializers.IntegerField(source="skill.controls_read")
    controls = ControlRecordSerializer()
    sensitivity = _rate("sensitivity", "Estimated from controls. Null until they have read one.")
    sensitivity_low = _rate("sensitivity_low", "The 95% interval.")
    sensitivity_high = _rate("sensitivity_high")
    specificity = _rate("specificity")
    specificity_low = _rate("specificity_low")
    specificity_high = _rate("specificity_high")
    agreement = serializers.FloatField(
        allow_null=True, help_text="With the consensus, infected and healthy cells weighing alike."
    )
    consensus = ConfusionSerializer(help_text="Their votes against the labels that settled.")


class SanctionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Sanction
        fields = ["kind", "actor", "reason", "at"]


class PlayerSearchSerializer(TextSearchSerializer):
    group = serializers.ChoiceField(players.Group.choices, required=False)
    order = serializers.ChoiceField(players.Order.choices, required=False)


class ExpertMarkSerializer(serializers.Serializer):
    is_expert = serializers.BooleanField(required=False)
    may_own_projects = serializers.BooleanField(required=False)


class ReasonSerializer(serializers.Serializer):
    reason = serializers.CharField(required=False, allow_blank=True, max_length=200)


class WithdrawalSerializer(ReasonSerializer):
    since = serializers.DateTimeField(
        required=False,
        help_text="If left out, all their votes. Without an offset, it is in the site's time zone.",
    )


class WithdrawnSerializer(serializers.Serializer):
    votes = serializers.IntegerField()


def _user(id: int) -> User:
    return get_object_or_404(players.accounts(), pk=id)


def _record(id: int) -> Response:
    row = get_object_or_404(players.with_records(players.accounts()), pk=id)
    return Response(PlayerRecordSerializer(players.Record.of([row])[0]).data)


class PlayersView(AdminList):
    @extend_schema(parameters=[PlayerSearchSerializer], responses=PlayerRecordSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Players with their sensitivity and specificity, ranked by agreement unless asked.

        Suspended players come last. Closed accounts are listed only by a search or as `flagged`.
        """
        found = players.find_players(**validated(PlayerSearchSerializer, request.query_params))
        page = players.Record.of(self.paginate_queryset(found) or [])
        return self.get_paginated_response(PlayerRecordSerializer(page, many=True).data)


class PlayerView(AdminView):
    @extend_schema(responses=PlayerRecordSerializer)
    def get(self, request: Request, id: int) -> Response:
        """One player's record."""
        return _record(id)

    @extend_schema(request=ExpertMarkSerializer, responses=PlayerRecordSerializer)
    def patch(self, request: Request, id: int) -> Response:
        """Mark them as a verified expert, or let them own projects; or take either back."""
        change = validated(ExpertMarkSerializer, request.data, partial=True)
        if "is_expert" in change:
            experts.set_expert(user_of(request), _user(id), change["is_expert"])
        if "may_own_projects" in change:
            people.allow_projects(user_of(request), _user(id), change["may_own_projects"])
        return _record(id)


class SanctionsView(AdminList):
    @extend_schema(responses=SanctionSerializer(many=True))
    def get(self, request: Request, id: int) -> Response:
        """The measures taken against them, and their lifting, newest first."""
        return self.listing(players.sanctions_of(_user(id)), SanctionSerializer)


class SuspendView(AdminView):
    @extend_schema(request=ReasonSerializer, responses={200: PlayerRecordSerializer, **REFUSED})
    def post(self, request: Request, id: int) -> Response:
        """Stop them playing. Their votes so far still count."""
        sanctions.suspend(user_of(request), _user(id), **validated(ReasonSerializer, request.data))
        return _record(id)


class ReinstateView(AdminView):
    @extend_schema(request=ReasonSerializer, responses={200: PlayerRecordSerializer, **REFUSED})
    def post(self, request: Request, id: int) -> Response:
        """Lift a suspension, or the need to practise."""
        given = validated(ReasonSerializer, request.data)
        sanctions.reinstate(user_of(request), _user(id), **given)
        return _record(id)


class WithdrawView(AdminView):
    @extend_schema(request=WithdrawalSerializer, responses={200: WithdrawnSerializer, **REFUSED})
    def post(self, request: Request, id: int) -> Response:
        """Withdraw their votes, which reopens the cells. It cannot be undone."""
        given = validated(WithdrawalSerializer, request.data)
        return Response({"votes": sanctions.withdraw_votes(user_of(request), _user(id), **given)})
