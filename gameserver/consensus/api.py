"""What a player needs to know of a question with classes. It is played through the game's API."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from gameserver.accounts.access import SignedIn, user_of
from gameserver.consensus.queries import open_questions, progress_of
from gameserver.consensus.views import question_or_404
from gameserver.game.rewards.api import PlayerPlaceSerializer
from gameserver.game.rewards.leaderboard import PLACES, players_at
from gameserver.questions.models import Question


class ChoiceSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=40)
    guidance = serializers.CharField(max_length=200, allow_blank=True, default="")


class OfferedSerializer(serializers.Serializer):
    id = serializers.SlugField(help_text="Give it to the game's endpoints as `question`.")
    project = serializers.CharField(help_text="Its project's title.")
    question = serializers.CharField()
    classes = ChoiceSerializer(many=True, help_text="An answer is a place in this list, from 0.")
    pictures = serializers.IntegerField()
    finished = serializers.IntegerField(help_text="Those that want no more votes.")


def _offered(question: Question) -> dict[str, Any]:
    progress = progress_of(question.pk)
    return {
        "id": question.pk,
        "project": question.project.title,
        "question": question.wording,
        "classes": question.choices,
        "pictures": progress.pictures,
        "finished": progress.finished,
    }


class QuestionsView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(operation_id="questions_list", responses=OfferedSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The questions with classes that you can play now."""
        offered = map(_offered, open_questions(user_of(request)))
        return Response(OfferedSerializer(offered, many=True).data)


class QuestionView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(responses=OfferedSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """A question's classes, and how far the crowd has come."""
        return Response(OfferedSerializer(_offered(question_or_404(request, slug))).data)


class LeaderboardView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(responses=PlayerPlaceSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """A question's best fifty players."""
        places = players_at(question_or_404(request, slug).pk)[:PLACES]
        return Response(PlayerPlaceSerializer(places, many=True).data)


urlpatterns = [
    path("questions/", QuestionsView.as_view()),
    path("questions/<slug:slug>/", QuestionView.as_view()),
    path("questions/<slug:slug>/leaderboard/", LeaderboardView.as_view()),
]
