from datetime import timedelta
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from gameserver.accounts.access import Anyone
from gameserver.game.access import QuestionSerializer, practised_by
from gameserver.game.api import MarksSerializer, explaining_faults
from gameserver.game.daily import puzzles
from gameserver.game.kinds import kind_of
from gameserver.game.lessons.api import Revealed, lesson_routes
from gameserver.game.models import Mode, Puzzle
from gameserver.rest.http import JPEG, REFUSED, FileView, image_response, validated


class PuzzleOutcomeSerializer(serializers.Serializer):
    right = serializers.IntegerField()
    answers = serializers.ListField(child=serializers.CharField())
    labels = serializers.ListField(
        child=serializers.IntegerField(), help_text="A class, or 1 for yes."
    )
    squares = serializers.CharField(help_text="To share. It gives no answer away.")
    streak = serializers.IntegerField()


class PuzzleSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    date = serializers.DateField()
    size = serializers.IntegerField()
    columns = serializers.IntegerField()
    tile = serializers.IntegerField()
    image = serializers.CharField()
    result = PuzzleOutcomeSerializer(allow_null=True, help_text="Null until your attempt.")


def described(request: Any, puzzle: Puzzle) -> Any:
    size, columns, tile = kind_of(puzzle.question_id, Mode.PRACTICE).measure(
        puzzles.frame_of(puzzle)
    )
    shape = {"size": size, "columns": columns, "tile": tile}
    body = {
        "id": puzzle.pk,
        "date": puzzle.date,
        "image": reverse("puzzle-image", args=[puzzle.pk]),
    }
    return PuzzleSerializer(body | shape | {"result": puzzles.outcome_of(request, puzzle)}).data


def _puzzle(request: Request, id: int) -> Puzzle:
    """Yesterday's too, for whoever was playing at midnight."""
    recent = Puzzle.objects.filter(date__gte=timezone.localdate() - timedelta(days=1))
    return get_object_or_404(recent, question__in=practised_by(request.user), pk=id)


class TodayView(APIView):
    permission_classes = [Anyone]

    @extend_schema(parameters=[QuestionSerializer], responses={200: PuzzleSerializer, **REFUSED})
    def get(self, request: Request) -> Response:
        """Today's puzzle. Malaria's need no account."""
        slug = validated(QuestionSerializer, request.query_params)["question"]
        if not practised_by(request.user).filter(pk=slug).exists():
            raise serializers.ValidationError({"question": ["There is no such question."]})
        return Response(described(request, puzzles.todays_puzzle(slug)))


class PuzzleImageView(FileView):
    permission_classes = [Anyone]

    @extend_schema(responses=JPEG)
    def get(self, request: Request, id: int) -> HttpResponse:
        """A puzzle's cells as one image."""
        frame = puzzles.frame_of(_puzzle(request, id))
        return image_response(kind_of(frame.question_id, frame.mode).draw(frame))


class AttemptView(APIView):
    permission_classes = [Anyone]

    @extend_schema(request=MarksSerializer, responses=PuzzleSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Make your one attempt. Without an account, it is remembered by the session's cookie."""
        puzzle = _puzzle(request, id)
        with explaining_faults():
            puzzles.attempt(request, puzzle, validated(MarksSerializer, request.data)["answers"])
        return Response(described(request, puzzle))


def _in_puzzle(request: Request, id: int, place: int) -> Revealed:
    puzzle = _puzzle(request, id)
    if not (outcome := puzzles.outcome_of(request, puzzle)) or place >= len(puzzle.layout):
        raise NotFound
    return Revealed(
        puzzle.question_id, puzzles.frame_of(puzzle).slots[place], outcome.answers[place]
    )


urlpatterns = [
    path("daily/", TodayView.as_view()),
    path("puzzles/<int:id>/image/", PuzzleImageView.as_view(), name="puzzle-image"),
    path("puzzles/<int:id>/answer/", AttemptView.as_view()),
    *lesson_routes("puzzles/<int:id>/tiles/<int:place>/", "puzzle-tile", Anyone, _in_puzzle),
]
