"""How well the crowd reads, and how many votes it needs."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from gameserver.console.api.base import AdminView, ConfusionSerializer, ShareSerializer
from gameserver.console.crowd import assessing, planner
from gameserver.console.crowd.control_accuracy import ControlScores, Forecast
from gameserver.console.models import Assessment
from gameserver.rest.http import validated
from gameserver.shares import Confusion


class ForecastSerializer(serializers.Serializer):
    expected = serializers.FloatField(help_text="The mean probability given.")
    observed = ShareSerializer()


class BandSerializer(serializers.Serializer):
    low = serializers.FloatField()
    high = serializers.FloatField()
    infected = ForecastSerializer()


class CrowdSizeSerializer(serializers.Serializer):
    votes = serializers.IntegerField()
    calls = ConfusionSerializer()


class AccuracySerializer(serializers.Serializer):
    made_at = serializers.DateTimeField(allow_null=True, help_text="Null before the first vote.")
    is_real = serializers.BooleanField(help_text="False for simulated players or drawn cells.")
    controls = ConfusionSerializer(help_text="Held-out controls with three votes or more.")
    reviews = ConfusionSerializer(help_text="Cells that players read and a clinician reviewed.")
    calibration = BandSerializer(many=True)
    sure_errors = ForecastSerializer(help_text="Among calls made with a probability of 95%.")
    by_crowd_size = CrowdSizeSerializer(many=True)


class PlannerQuerySerializer(serializers.Serializer):
    prevalence = serializers.FloatField(
        min_value=planner.LEAST, max_value=planner.MOST, default=planner.DEFAULT_PREVALENCE
    )
    target = serializers.FloatField(
        min_value=planner.LEAST,
        max_value=planner.MOST,
        default=planner.DEFAULT_TARGET,
        help_text="The share of cells that may be called wrongly.",
    )


class SmallestCrowdSerializer(serializers.Serializer):
    voters = serializers.IntegerField(allow_null=True, help_text="Null if no crowd is enough.")
    error = serializers.FloatField()


class PlanSerializer(serializers.Serializer):
    calibrated = SmallestCrowdSerializer(help_text="Allowing for errors that players share.")
    map = SmallestCrowdSerializer()
    nmap = SmallestCrowdSerializer()
    amap = SmallestCrowdSerializer()
    winner = serializers.ChoiceField(["nmap", "amap"])


class ExpectedErrorsSerializer(serializers.Serializer):
    size = serializers.IntegerField()
    calibrated = serializers.FloatField()
    map = serializers.FloatField()
    nmap = serializers.FloatField()
    amap = serializers.FloatField()


class OutlookSerializer(serializers.Serializer):
    is_measured = serializers.BooleanField(help_text="False while shipped defaults stand in.")
    sensitivity = serializers.FloatField(source="crowd.sensitivity")
    specificity = serializers.FloatField(source="crowd.specificity")
    correlation = serializers.FloatField(source="calibration.correlation")
    noise = serializers.FloatField(help_text="In the estimates of a player's two rates.")
    plan = PlanSerializer()
    by_crowd_size = ExpectedErrorsSerializer(source="errors", many=True)


class AccuracyView(AdminView):
    @extend_schema(responses=AccuracySerializer)
    def get(self, request: Request) -> Response:
        """Accuracy against controls and reviews, calibration, and accuracy by crowd size."""
        return Response(AccuracySerializer(_figures(assessing.latest_assessment())).data)


def _figures(assessment: Assessment | None) -> dict[str, object]:
    scores = assessment.controls if assessment else ControlScores(Confusion(), [], [], Forecast())
    return {
        "made_at": assessment and assessment.made_at,
        "is_real": assessment is None or assessment.is_real,
        "controls": scores.headline,
        "reviews": assessment.reviews if assessment else Confusion(),
        "calibration": [
            {"low": low, "high": high, "infected": band} for low, high, band in scores.bands
        ],
        "sure_errors": scores.sure_errors,
        "by_crowd_size": [{"votes": size, "calls": calls} for size, calls in scores.by_size],
    }


class PlannerView(AdminView):
    @extend_schema(parameters=[PlannerQuerySerializer], responses=OutlookSerializer)
    def get(self, request: Request) -> Response:
        """How many votes a cell needs from today's crowd."""
        wanted = validated(PlannerQuerySerializer, request.query_params)
        return Response(OutlookSerializer(planner.outlook(**wanted)).data)
