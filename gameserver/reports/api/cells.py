"""A slide's cells, their pictures, and a person's review of them."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from gameserver.accounts.access import user_of
from gameserver.diagnosis.models import Status
from gameserver.reports import queries
from gameserver.reports.api import serializers as out
from gameserver.reports.api.base import ClinicView
from gameserver.reports.review import reviewing, suspects
from gameserver.reports.summaries.overview import overview_of
from gameserver.rest.http import MAX_ID, REFUSED, validated
from gameserver.rest.paging import Pages
from gameserver.rest.versions import version_field
from gameserver.slides.models import Film, Kind

_MAX_REVIEWS = 5_000


class CellFilterSerializer(serializers.Serializer):
    status = serializers.ChoiceField(Status.choices, required=False)
    image = serializers.IntegerField(required=False, min_value=1, max_value=MAX_ID)
    film = serializers.ChoiceField(
        Film.choices, required=False, help_text="By default thin, unless it has no cells."
    )


class ReviewSerializer(serializers.Serializer):
    cell = serializers.IntegerField(min_value=1, max_value=MAX_ID)
    infected = serializers.BooleanField(allow_null=True, help_text="Null takes a review back.")
    version = version_field()


class ReviewsSerializer(serializers.Serializer):
    reviews = serializers.ListField(child=ReviewSerializer(), min_length=1, max_length=_MAX_REVIEWS)


class MarkSerializer(serializers.Serializer):
    x = serializers.IntegerField(min_value=0, help_text="In pixels of the upright image.")
    y = serializers.IntegerField(min_value=0)
    label = serializers.ChoiceField(  # type: ignore[assignment]
        ["parasite", "white_cell", "nothing"],
        default="parasite",
        help_text="The last two are for thick films. `nothing` takes either of the others back.",
    )


class CellsView(ClinicView):
    pagination_class = Pages

    @extend_schema(parameters=[CellFilterSerializer], responses=out.CellSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """Each cell's diagnosis: confirmed parasites first, then the most suspect."""
        reading, wanted = self.reading(), validated(CellFilterSerializer, request.query_params)
        if "image" in wanted:
            reading = queries.reading_with(reading, images__pk=wanted["image"])
        else:
            reading = queries.reading_of_film(reading, wanted.get("film"))
        page = self.paginate_queryset(suspects.cells_of(reading).filter(**wanted))
        return self.get_paginated_response(out.CellSerializer(page, many=True).data)


class CellView(ClinicView):
    @extend_schema(responses=out.ExplainedCellSerializer)
    def get(self, request: Request, cell: int, **_: Any) -> Response:
        """Why a cell has its diagnosis: the machine's score, and each vote with its weight."""
        found = get_object_or_404(suspects.cells_of(self.reading_of_cell(cell)), cell__pk=cell)
        return Response(out.ExplainedCellSerializer(found).data)


class ReviewsView(ClinicView):
    @extend_schema(
        request=ReviewsSerializer, responses={200: out.ReviewedSlideSerializer, **REFUSED}
    )
    def post(self, request: Request, **_: Any) -> Response:
        """Confirm or reject cells. Answers with the slide as it now stands."""
        slide, sent = self.reading().slide, validated(ReviewsSerializer, request.data)
        labels = {review["cell"]: review["infected"] for review in sent["reviews"]}
        seen = {each["cell"]: each["version"] for each in sent["reviews"] if "version" in each}
        reviewing.review_cells(user_of(request), slide, labels, seen)
        overview = overview_of(self.reading())
        return Response(out.ReviewedSlideSerializer(overview, context={"labels": labels}).data)


class MarksView(ClinicView):
    @extend_schema(
        request=MarkSerializer, responses={200: out.CellSerializer, 204: None, **REFUSED}
    )
    def post(self, request: Request, image: int, **_: Any) -> Response:
        """Say what lies at a point of a field. A cell that the cutter missed is added."""
        field = self.image(image, kind=Kind.FIELD, is_repeat=False)
        point = validated(MarkSerializer, request.data)
        if (label := point.pop("label")) == "nothing":
            reviewing.unmark(user_of(request), field, **point)
            return Response(status=status.HTTP_204_NO_CONTENT)
        mark = reviewing.mark_parasite if label == "parasite" else reviewing.mark_white_cell
        cell = mark(user_of(request), field, **point)
        marked = get_object_or_404(suspects.cells_of(self.reading_of_cell(cell)), cell__pk=cell)
        return Response(out.CellSerializer(marked).data)


class CheckView(ClinicView):
    @extend_schema(request=None, responses={200: out.SlideSerializer, **REFUSED})
    def post(self, request: Request, image: int, **_: Any) -> Response:
        """Say that a thick field is marked in full. Its other candidates are rejected."""
        reviewing.check_field(user_of(request), self.image(image, kind=Kind.FIELD))
        return Response(out.SlideSerializer(overview_of(self.reading())).data)
