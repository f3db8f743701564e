"""What leaves the site: research data, experts' reads and surveillance counts."""

from collections.abc import Callable
from datetime import date
from functools import partial
from itertools import chain
from typing import IO

from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from gameserver.accounts import audit
from gameserver.accounts.access import user_of
from gameserver.accounts.models import SiteSettings
from gameserver.console.api.base import AdminList, AdminView
from gameserver.console.crowd import experts, players
from gameserver.console.research import exports, surveillance
from gameserver.rest.http import ZIP, FileView, download, validated
from gameserver.rest.spreadsheet import csv_response

_CSV = {(200, "text/csv"): OpenApiTypes.STR}


class TilesQuerySerializer(serializers.Serializer):
    with_library = serializers.BooleanField(
        default=False, help_text="Add the library's teaching cells and secret controls."
    )


class DaysSerializer(serializers.Serializer):
    start = serializers.DateField(required=False, help_text="The first day.")
    end = serializers.DateField(required=False, help_text="The last day.")

    def validate(self, attrs: dict[str, date]) -> dict[str, date]:
        if attrs.get("end", date.max) < attrs.get("start", date.min):
            raise serializers.ValidationError({"end": [_("The period ends before it starts.")]})
        return attrs


class WorkloadSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="user.pk")
    nickname = serializers.CharField(source="user.nickname")
    reads = serializers.IntegerField(help_text="Of real slides' cells, and standing.")
    abstentions = serializers.IntegerField(help_text="Among those reads.")
    controls = serializers.IntegerField()
    set_aside = serializers.IntegerField(help_text="Withdrawn, rushed or careless reads.")


class WeeksSerializer(serializers.Serializer):
    weeks = serializers.IntegerField(
        min_value=1, max_value=surveillance.MAX_WEEKS, default=surveillance.DEFAULT_WEEKS
    )


class PositivitySerializer(serializers.Serializer):
    region = serializers.CharField(allow_blank=True)
    week = serializers.DateField(source="start", help_text="Its Monday.")
    tested = serializers.IntegerField(allow_null=True, help_text="Patients. Null if suppressed.")
    positive = serializers.IntegerField(allow_null=True, help_text="Null if suppressed.")
    positivity = serializers.FloatField(allow_null=True)


def _download(
    request: Request, name: str, kind: str, write: Callable[[IO[bytes]], None]
) -> FileResponse:
    response = download(name, kind, write)
    audit.record(user_of(request), "export.made", SiteSettings.current(), file=name)
    return response


class VotesView(AdminView, FileView):
    @extend_schema(responses=_CSV)
    def get(self, request: Request) -> FileResponse:
        """Votes on real cells as `task,worker,label`, which `fuse` and crowd-kit read."""
        return _download(request, "votes.csv", "text/csv", exports.write_votes)


class GoldView(AdminView, FileView):
    @extend_schema(responses=_CSV)
    def get(self, request: Request) -> FileResponse:
        """Known labels as `task,label`, for `fuse --gold`."""
        return _download(request, "gold.csv", "text/csv", exports.write_gold)


class TilesView(AdminView, FileView):
    @extend_schema(parameters=[TilesQuerySerializer], responses=ZIP)
    def get(self, request: Request) -> FileResponse:
        """Consenting clinics' reviewed and crowd-settled tiles, de-identified, with labels."""
        wanted = validated(TilesQuerySerializer, request.query_params)
        write = partial(exports.write_tiles, **wanted)
        return _download(request, "tiles.zip", "application/zip", write)


class ExpertsView(AdminList):
    @extend_schema(parameters=[DaysSerializer], responses=WorkloadSerializer(many=True))
    def get(self, request: Request) -> Response:
        """How much each expert read in a period."""
        period = validated(DaysSerializer, request.query_params)
        return self.listing(experts.workloads(**period), WorkloadSerializer)


class ReadsView(AdminView, FileView):
    @extend_schema(parameters=[DaysSerializer], responses=_CSV)
    def get(self, request: Request, id: int) -> HttpResponse:
        """A row for each slide cell that an expert, or a former one, read in a period."""
        user = get_object_or_404(players.accounts(), pk=id)
        rows = experts.reads_of(user, **validated(DaysSerializer, request.query_params))
        audit.record(user_of(request), "export.made", user, file="reads.csv")
        return csv_response(f"reads-{user.pk}.csv", experts.READ_COLUMNS, rows)


def _weeks(request: Request) -> list[surveillance.Week]:
    wanted = validated(WeeksSerializer, request.query_params)
    return list(chain.from_iterable(surveillance.positivity(**wanted)))


class PositivityView(AdminView):
    @extend_schema(parameters=[WeeksSerializer], responses=PositivitySerializer(many=True))
    def get(self, request: Request) -> Response:
        """Positivity by region and week, from signed reports, with small counts suppressed."""
        return Response(PositivitySerializer(_weeks(request), many=True).data)


class PositivityFileView(AdminView, FileView):
    @extend_schema(parameters=[WeeksSerializer], responses=_CSV)
    def get(self, request: Request) -> HttpResponse:
        """The same as a table, in which a suppressed count is empty."""
        rows = ((each.region, each.start, each.tested, each.positive) for each in _weeks(request))
        return csv_response("positivity.csv", ("region", "week", "tested", "positive"), rows)
