"""Counts made at the eyepiece."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from gameserver.accounts.access import user_of
from gameserver.reports.api import serializers as out
from gameserver.reports.api.base import ClinicView
from gameserver.reports.models import Tally
from gameserver.reports.review import tallying
from gameserver.reports.summaries.overview import overview_of
from gameserver.rest.http import REFUSED, validated
from gameserver.rest.paging import Pages
from gameserver.rest.versions import version_field


class NewTallySerializer(serializers.ModelSerializer):
    version = version_field()

    class Meta:
        model = Tally
        fields = ["film", *tallying.NUMBERS, "version"]


class TalliesView(ClinicView):
    pagination_class = Pages

    @extend_schema(responses=out.TallySerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """Every tally, oldest first. The last of each film stands."""
        page = self.paginate_queryset(self.reading().slide.tallies.order_by("pk"))
        return self.get_paginated_response(out.TallySerializer(page, many=True).data)

    @extend_schema(request=NewTallySerializer, responses={201: out.SlideSerializer, **REFUSED})
    def post(self, request: Request, **_: Any) -> Response:
        """Record a film's count, and get the slide as it then stands. A retry adds nothing."""
        slide, counted = self.reading().slide, validated(NewTallySerializer, request.data)
        tallying.add_tally(user_of(request), slide, **counted)
        slide_now = out.SlideSerializer(overview_of(self.reading())).data
        return Response(slide_now, status.HTTP_201_CREATED)
