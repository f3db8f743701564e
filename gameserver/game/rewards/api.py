from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from gameserver.accounts.access import SignedIn, user_of
from gameserver.game.models import Period
from gameserver.game.players import player_of, skill_of
from gameserver.game.rewards import leaderboard
from gameserver.game.rewards.profile import profile_of
from gameserver.game.rewards.progress import progress_of
from gameserver.rest.http import validated


class BadgeSerializer(serializers.Serializer):
    key = serializers.CharField()
    name = serializers.CharField()
    description = serializers.CharField()
    icon = serializers.CharField()
    earned = serializers.BooleanField()
    value = serializers.IntegerField(help_text="How far you are toward `target`.")
    target = serializers.IntegerField()


class ProgressSerializer(serializers.Serializer):
    points = serializers.IntegerField()
    level = serializers.IntegerField()
    level_points = serializers.IntegerField(help_text="At which this level begins.")
    next_level_points = serializers.IntegerField()
    later_points = serializers.IntegerField(help_text="The part of `points` paid by slides' cells.")
    unsettled_cells = serializers.IntegerField(help_text="Read, and not yet paid.")
    confirmed = serializers.IntegerField(
        help_text="Parasites you marked that a clinician confirmed."
    )
    today = serializers.IntegerField(help_text="Good frames.")
    daily_goal = serializers.IntegerField()
    streak = serializers.IntegerField(help_text="Days in a row on which the goal was met.")
    best_streak = serializers.IntegerField()
    too_fast = serializers.BooleanField(help_text="The latest frames came too fast to count.")
    badges = BadgeSerializer(many=True)


_PROGRESS = ProgressSerializer()  # Making one costs more than using it.


class ControlRecordSerializer(serializers.Serializer):
    caught = serializers.IntegerField(help_text="Of the infected controls.")
    infected = serializers.IntegerField()
    spared = serializers.IntegerField(help_text="Of the healthy controls.")
    healthy = serializers.IntegerField()


class PlayerRateSerializer(serializers.Serializer):
    value = serializers.FloatField(help_text="An estimate, which starts from the crowd's average.")
    low = serializers.FloatField(help_text="Of the 95% interval.")
    high = serializers.FloatField()


class StretchSerializer(serializers.Serializer):
    last_frame = serializers.IntegerField()
    date = serializers.DateField()
    sensitivity = serializers.FloatField(allow_null=True)
    specificity = serializers.FloatField(allow_null=True)


class ProfileSerializer(serializers.Serializer):
    nickname = serializers.CharField()
    progress = ProgressSerializer()
    controls = ControlRecordSerializer()
    sensitivity = PlayerRateSerializer(allow_null=True)
    specificity = PlayerRateSerializer(allow_null=True)
    history = StretchSerializer(many=True, help_text="Runs of frames, oldest first.")
    frames = serializers.IntegerField()
    slides_helped = serializers.IntegerField()
    cells_read = serializers.IntegerField(help_text="Of patients' slides.")
    parasites_found = serializers.IntegerField()


class PeriodSerializer(serializers.Serializer):
    period = serializers.ChoiceField(Period.choices, default=Period.WEEK)


class PlayerPlaceSerializer(serializers.Serializer):
    rank = serializers.IntegerField()
    name = serializers.CharField()
    points = serializers.IntegerField()
    frames = serializers.IntegerField()


class TeamPlaceSerializer(PlayerPlaceSerializer):
    members = serializers.IntegerField(help_text="Those who played in the period.")


class PlayerLeaderboardSerializer(serializers.Serializer):
    places = PlayerPlaceSerializer(many=True)
    you = PlayerPlaceSerializer(allow_null=True)


class TeamLeaderboardSerializer(serializers.Serializer):
    places = TeamPlaceSerializer(many=True)


def _period(request: Request) -> Period:
    return Period(validated(PeriodSerializer, request.query_params)["period"])


class ProgressView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(responses=ProgressSerializer)
    def get(self, request: Request) -> Response:
        """Your points, level, daily goal, streak and badges."""
        return Response(_PROGRESS.to_representation(progress_of(player_of(user_of(request)))))


class ProfileView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(responses=ProfileSerializer)
    def get(self, request: Request) -> Response:
        """Your sensitivity and specificity over time, and the slides that you have helped."""
        return Response(ProfileSerializer(profile_of(skill_of(user_of(request)))).data)


class PlayerLeaderboardView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(parameters=[PeriodSerializer], responses=PlayerLeaderboardSerializer)
    def get(self, request: Request) -> Response:
        """The first fifty players, and your own place."""
        period = _period(request)
        you = leaderboard.place_of(player_of(user_of(request)), period)
        body = {"places": leaderboard.top_players(period), "you": you}
        return Response(PlayerLeaderboardSerializer(body).data)


class TeamLeaderboardView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(parameters=[PeriodSerializer], responses=TeamLeaderboardSerializer)
    def get(self, request: Request) -> Response:
        """The first fifty teams."""
        body = {"places": leaderboard.top_teams(_period(request))}
        return Response(TeamLeaderboardSerializer(body).data)


urlpatterns = [
    path("progress/", ProgressView.as_view()),
    path("profile/", ProfileView.as_view()),
    path("leaderboard/players/", PlayerLeaderboardView.as_view()),
    path("leaderboard/teams/", TeamLeaderboardView.as_view()),
]
