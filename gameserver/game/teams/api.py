from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from gameserver.accounts.access import SignedIn, user_of
from gameserver.game.models import Team
from gameserver.game.rewards.api import ControlRecordSerializer
from gameserver.game.teams import actions, queries
from gameserver.rest.http import RefusalSerializer, validated


class TeamSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=40)
    leader = serializers.CharField(source="leader.user.nickname", read_only=True)
    size = serializers.IntegerField(read_only=True)


class MemberRatesSerializer(serializers.Serializer):
    sensitivity = serializers.FloatField(allow_null=True)
    specificity = serializers.FloatField(allow_null=True)


class SittingSerializer(serializers.Serializer):
    started_at = serializers.DateTimeField()
    sensitivity = serializers.FloatField(help_text="A cell left unread counts as misread.")
    specificity = serializers.FloatField()
    passed = serializers.BooleanField()
    unread = serializers.IntegerField(help_text="Cells left when time ran out.")
    late = serializers.IntegerField(help_text="Cells whose answers arrived after the clock.")


class MemberResultsSerializer(serializers.Serializer):
    passed_gate = serializers.BooleanField()
    needs_practice = serializers.BooleanField()
    frames = serializers.IntegerField()
    controls = ControlRecordSerializer()
    play = MemberRatesSerializer(help_text="Estimated from `controls` and the crowd's average.")
    practice_cells = serializers.IntegerField()
    practice = MemberRatesSerializer()
    exams = serializers.IntegerField()
    exams_passed = serializers.IntegerField()
    last_exam = MemberRatesSerializer()
    last_exam_passed = serializers.BooleanField()
    last_exam_at = serializers.DateTimeField(allow_null=True)
    sittings = SittingSerializer(many=True, help_text="The latest twenty exams, newest first.")


class MemberSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    nickname = serializers.CharField()
    week_points = serializers.IntegerField()
    points = serializers.IntegerField()
    results = MemberResultsSerializer(allow_null=True, help_text="For the leader only.")


class RemovedPlayerSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    nickname = serializers.CharField()


class TeamDetailSerializer(serializers.Serializer):
    team = TeamSerializer()
    link = serializers.CharField(allow_null=True, help_text="For the leader only.")
    members = MemberSerializer(many=True)
    removed = RemovedPlayerSerializer(many=True, help_text="For the leader only. They cannot join.")


class JoinSerializer(serializers.Serializer):
    code = serializers.CharField(max_length=16, help_text="The last part of the team's link.")


def _team(request: Request, pk: int) -> Team:
    return get_object_or_404(queries.teams_open_to(user_of(request)), pk=pk)


def _detail(request: Request, pk: int) -> Any:
    return TeamDetailSerializer(queries.details_of(request, _team(request, pk))).data


class TeamsView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(operation_id="teams_list", responses=TeamSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The teams that you are in."""
        return Response(TeamSerializer(queries.teams_of(user_of(request)), many=True).data)

    @extend_schema(
        request=TeamSerializer, responses={201: TeamDetailSerializer, 409: RefusalSerializer}
    )
    def post(self, request: Request) -> Response:
        """Start a team, with yourself as its leader."""
        team = actions.create_team(
            user_of(request), validated(TeamSerializer, request.data)["name"]
        )
        return Response(_detail(request, team.pk), status.HTTP_201_CREATED)


class JoinView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(
        request=JoinSerializer,
        responses={200: TeamDetailSerializer, 404: RefusalSerializer, 409: RefusalSerializer},
    )
    def post(self, request: Request) -> Response:
        """Join a team. Its leader will see your results."""
        code = validated(JoinSerializer, request.data)["code"]
        team = get_object_or_404(queries.team_with_code(code))
        actions.join_team(user_of(request), team)
        return Response(_detail(request, team.pk))


class TeamView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(responses=TeamDetailSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """One of your teams, with its members."""
        return Response(_detail(request, pk))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Close a team that you lead. Its members keep their points."""
        actions.close_team(user_of(request), _team(request, pk))
        return Response(status=status.HTTP_204_NO_CONTENT)


class LinkView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(request=None, responses=TeamDetailSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Replace the joining link of a team that you lead."""
        actions.renew_link(user_of(request), _team(request, pk))
        return Response(_detail(request, pk))


class MemberView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(responses={204: None, 409: RefusalSerializer})
    def delete(self, request: Request, pk: int, member: int) -> Response:
        """Leave a team, or remove a member from one that you lead."""
        team = _team(request, pk)
        actions.remove_member(
            user_of(request), team, get_object_or_404(team.members, user__pk=member)
        )
        return Response(status=status.HTTP_204_NO_CONTENT)


class RemovedView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int, member: int) -> Response:
        """Let someone whom you removed from your team join it again."""
        actions.allow_back(user_of(request), _team(request, pk), member)
        return Response(status=status.HTTP_204_NO_CONTENT)


urlpatterns = [
    path("teams/", TeamsView.as_view()),
    path("teams/join/", JoinView.as_view()),
    path("teams/<int:pk>/", TeamView.as_view()),
    path("teams/<int:pk>/link/", LinkView.as_view()),
    path("teams/<int:pk>/members/<int:member>/", MemberView.as_view()),
    path("teams/<int:pk>/removed/<int:member>/", RemovedView.as_view()),
]
