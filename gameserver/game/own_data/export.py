"""All that the site holds about a player. Cells are not named, and nothing marks a control."""

from typing import Any

from rest_framework import serializers

from gameserver.accounts.models import User
from gameserver.game.models import Day, Exam, Frame, GateAttempt, RatingStep, Sanction
from gameserver.game.players import skill_of
from gameserver.game.practice import drills, exams
from gameserver.game.practice.api import ExamSerializer, PracticeSerializer, RatingStepSerializer
from gameserver.game.rewards.api import ProfileSerializer
from gameserver.game.rewards.profile import profile_of
from gameserver.game.teams.api import TeamSerializer
from gameserver.game.teams.queries import teams_of


class ExportedAccountSerializer(serializers.ModelSerializer):
    class Meta:
        model = User
        fields = [
            "username",
            "email",
            "first_name",
            "last_name",
            "role",
            "is_expert",
            "may_own_projects",
            "date_joined",
            "last_login",
        ]


class ExportedDaySerializer(serializers.ModelSerializer):
    class Meta:
        model = Day
        fields = ["date", "frames", "good_frames", "points", "later_points"]


class ExportedAttemptSerializer(serializers.ModelSerializer):
    class Meta:
        model = GateAttempt
        fields = ["started_at", "seen", "outcome"]


class ExportedSanctionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Sanction
        fields = ["at", "kind", "reason"]


class ExportedFrameSerializer(serializers.ModelSerializer):
    answers = serializers.ListField(child=serializers.CharField())
    taps = serializers.SerializerMethodField(help_text="In the hunt, those on each patch.")
    points = serializers.IntegerField(source="result.points")

    class Meta:
        model = Frame
        fields = ["question", "mode", "answered_at", "answers", "taps", "points"]

    def get_taps(self, frame: Frame) -> list[list[list[int]]]:
        return [patch.tap_values for patch in frame.patches.all()]


class ExportedRatingSerializer(RatingStepSerializer):
    question = serializers.CharField(source="skill.question_id")


class ExportedSolutionSerializer(serializers.Serializer):
    question = serializers.CharField(source="puzzle.question_id")
    date = serializers.DateField(source="puzzle.date")
    answers = serializers.ListField(child=serializers.CharField())


class ExportedNameSerializer(serializers.Serializer):
    team = serializers.IntegerField(source="team_id")
    name = serializers.CharField()


class AccountExportSerializer(serializers.Serializer):
    account = ExportedAccountSerializer()
    profile = ProfileSerializer()
    days = ExportedDaySerializer(many=True)
    gate_attempts = ExportedAttemptSerializer(many=True)
    practice = PracticeSerializer()
    exams = ExamSerializer(many=True)
    ratings = ExportedRatingSerializer(many=True)
    puzzles = ExportedSolutionSerializer(many=True)
    teams = TeamSerializer(many=True)
    real_names = ExportedNameSerializer(many=True)
    sanctions = ExportedSanctionSerializer(many=True)
    frames = ExportedFrameSerializer(many=True)


def export_account(user: User) -> Any:
    skill = skill_of(user)
    player = skill.player
    frames = player.frames.exclude(answered_at=None).defer("layout").order_by("pk")
    frames = frames.prefetch_related("patches")
    body = {
        "account": user,
        "profile": profile_of(skill),
        "days": player.days.order_by("date"),
        "gate_attempts": GateAttempt.objects.filter(skill__player=player).order_by("pk"),
        "practice": drills.practice_state(skill),
        "exams": map(exams.exam_state, Exam.objects.filter(skill__player=player).order_by("pk")),
        "ratings": RatingStep.objects.filter(skill__player=player)
        .select_related("skill")
        .order_by("pk"),
        "puzzles": player.solutions.select_related("puzzle").order_by("pk"),
        "teams": teams_of(user),
        "real_names": player.real_names.order_by("pk"),
        "sanctions": player.sanctions.order_by("pk"),
        "frames": frames.iterator(chunk_size=500),
    }
    return AccountExportSerializer(body).data
