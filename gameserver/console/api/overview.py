"""Whether the crowd can be trusted, how the work flows, and what has failed."""

from datetime import timedelta

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from gameserver.accounts.access import user_of
from gameserver.console.api.base import AdminList, AdminView, ShareSerializer
from gameserver.console.crowd import assessing, trust
from gameserver.console.running import overview
from gameserver.jobs.models import Failure
from gameserver.reports.models import Delivery
from gameserver.reports.notices import deliveries


@extend_schema_field(float)
class SecondsField(serializers.Field):
    def to_representation(self, value: timedelta) -> float:
        return value.total_seconds()


class CheckSerializer(serializers.Serializer):
    code = serializers.CharField()
    question = serializers.CharField()
    outcome = serializers.ChoiceField(trust.Outcome.choices)
    finding = serializers.CharField()
    share = ShareSerializer()


class TrustSerializer(serializers.Serializer):
    verdict = serializers.ChoiceField(trust.Verdict.choices)
    advice = serializers.CharField()
    checks = CheckSerializer(many=True)


class QueueSerializer(serializers.Serializer):
    slides = serializers.IntegerField(help_text="Being cut or read, at real clinics.")
    urgent = serializers.IntegerField()
    oldest = serializers.DateTimeField(allow_null=True)
    cells = serializers.IntegerField()
    votes_wanted = serializers.IntegerField()
    for_experts = serializers.IntegerField(help_text="Cells that only an expert may read.")


class TurnaroundSerializer(serializers.Serializer):
    """From a slide's opening, over the last seven days."""

    slides = serializers.IntegerField()
    median_seconds = SecondsField(source="median", allow_null=True)
    p90_seconds = SecondsField(source="slowest_tenth", allow_null=True)


class OverviewSerializer(serializers.Serializer):
    trust = TrustSerializer()
    queue = QueueSerializer()
    to_result = TurnaroundSerializer()
    to_signature = TurnaroundSerializer()
    players_now = serializers.IntegerField(help_text="With weight, in the last ten minutes.")
    experts_now = serializers.IntegerField()
    players_this_week = serializers.IntegerField()


class FailureSerializer(serializers.ModelSerializer):
    class Meta:
        model = Failure
        fields = ["id", "task", "key", "attempts", "error", "failed_at", "retry_at"]


class FailedDeliverySerializer(serializers.ModelSerializer):
    slide = serializers.IntegerField(source="notice.slide_id")
    event = serializers.CharField(source="notice.event")

    class Meta:
        model = Delivery
        fields = ["id", "slide", "event", "recipient", "attempts", "error"]
        extra_kwargs = {"recipient": {"help_text": "Null for the clinic's webhook."}}


class OverviewView(AdminView):
    @extend_schema(responses=OverviewSerializer)
    def get(self, request: Request) -> Response:
        """The verdict on the crowd, the queue, turnaround and active players."""
        verdict = {"trust": trust.trust(assessing.latest_assessment())}
        return Response(OverviewSerializer(vars(overview.activity()) | verdict).data)


class FailuresView(AdminList):
    @extend_schema(responses=FailureSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Work that is being retried, or has stopped."""
        return self.listing(overview.failures(), FailureSerializer)


class RetryWorkView(AdminView):
    @extend_schema(request=None, responses={202: None})
    def post(self, request: Request, id: int) -> Response:
        """Try failed work again now."""
        overview.retry_work(user_of(request), get_object_or_404(overview.failures(), pk=id))
        return Response(status=status.HTTP_202_ACCEPTED)


class DeliveriesView(AdminList):
    @extend_schema(responses=FailedDeliverySerializer(many=True))
    def get(self, request: Request) -> Response:
        """Mail and webhook calls that were given up."""
        return self.listing(overview.failed_deliveries(), FailedDeliverySerializer)


class RetryDeliveryView(AdminView):
    @extend_schema(request=None, responses={202: None})
    def post(self, request: Request, id: int) -> Response:
        """Send one again."""
        deliveries.retry(user_of(request), get_object_or_404(overview.failed_deliveries(), pk=id))
        return Response(status=status.HTTP_202_ACCEPTED)
