"""Frames of practice and of an exam are dealt and answered like any other, by their `mode`."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from gameserver.accounts.access import SignedIn, user_of
from gameserver.game.access import QuestionSerializer, question_of
from gameserver.game.models import Level
from gameserver.game.players import skill_of
from gameserver.game.practice import drills, exams, ratings
from gameserver.game.teaching import MistakeSerializer
from gameserver.rest.http import RefusalSerializer, validated

_EXAMS_LISTED = 20


class PracticeSerializer(serializers.Serializer):
    cells = serializers.IntegerField(help_text="Read in practice so far.")
    accuracy = serializers.FloatField(allow_null=True)
    sensitivity = serializers.FloatField(allow_null=True, help_text="Null if it has classes.")
    specificity = serializers.FloatField(allow_null=True)
    to_revisit = serializers.IntegerField(help_text="Missed cells that will come round again.")
    exam_required = serializers.BooleanField(help_text="Play is closed until an exam is passed.")
    rating = serializers.IntegerField(help_text="By Glicko. It never enters a diagnosis.")
    rating_margin = serializers.IntegerField(help_text="Of its 95% interval.")
    is_provisional = serializers.BooleanField()


class RatingStepSerializer(serializers.Serializer):
    at = serializers.DateTimeField()
    value = serializers.FloatField()
    deviation = serializers.FloatField()


class LevelSerializer(QuestionSerializer):
    level = serializers.ChoiceField([Level.BASIC.value, Level.ADVANCED.value], default=Level.BASIC)


class ExamResultSerializer(serializers.Serializer):
    sensitivity = serializers.FloatField(allow_null=True, help_text="An unread cell is misread.")
    specificity = serializers.FloatField(allow_null=True)
    score = serializers.FloatField(help_text="Their mean or, with classes, the share right.")
    passed = serializers.BooleanField()
    seconds = serializers.IntegerField()
    unread = serializers.IntegerField(help_text="Cells left when time ran out.")
    late = serializers.IntegerField(help_text="Cells whose answers arrived after the clock.")
    review = MistakeSerializer(many=True, help_text="For an assignment, empty until it is due.")


class ExamSerializer(serializers.Serializer):
    level = serializers.ChoiceField(Level.choices)
    started_at = serializers.DateTimeField()
    total = serializers.IntegerField()
    seen = serializers.IntegerField()
    seconds_left = serializers.FloatField()
    result = ExamResultSerializer(allow_null=True, help_text="Null until the exam is over.")


class PracticeView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(parameters=[QuestionSerializer], responses=PracticeSerializer)
    def get(self, request: Request) -> Response:
        """Your practice so far."""
        skill = skill_of(user_of(request), question_of(request))
        return Response(PracticeSerializer(drills.practice_state(skill)).data)


class RatingsView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(parameters=[QuestionSerializer], responses=RatingStepSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Your rating's history, oldest first, in at most forty steps."""
        history = ratings.history_of(skill_of(user_of(request), question_of(request)))
        return Response(RatingStepSerializer([step for _, step in history], many=True).data)


class ExamsView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(parameters=[QuestionSerializer], responses=ExamSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Your latest twenty exams, newest first."""
        latest = exams.latest_exams(skill_of(user_of(request), question_of(request)), _EXAMS_LISTED)
        return Response(ExamSerializer(map(exams.exam_state, latest), many=True).data)

    @extend_schema(
        parameters=[LevelSerializer],
        request=None,
        responses={200: ExamSerializer, 409: RefusalSerializer},
    )
    def post(self, request: Request) -> Response:
        """Start an exam, or get the one that is running."""
        level = validated(LevelSerializer, request.query_params)["level"]
        exam = exams.start_exam(user_of(request), question_of(request), level)
        return Response(ExamSerializer(exams.exam_state(exam)).data)


urlpatterns = [
    path("practice/", PracticeView.as_view()),
    path("practice/ratings/", RatingsView.as_view()),
    path("exams/", ExamsView.as_view()),
]
