"""Opening, listing, adding to, correcting and deleting slides."""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from gameserver.accounts.access import user_of
from gameserver.accounts.models import Clinic, SiteSettings, User
from gameserver.accounts.rates import UploadRate
from gameserver.reports import queries
from gameserver.reports.api import serializers as out
from gameserver.reports.api.base import ClinicView
from gameserver.reports.forms import check_collection_time
from gameserver.reports.quality import blinding
from gameserver.reports.review import reviewing
from gameserver.reports.specimens import deleting, uploading
from gameserver.reports.summaries import worklist
from gameserver.reports.summaries.overview import overview_of
from gameserver.rest.http import MAX_ID, REFUSED, validated
from gameserver.rest.limits import JSONParser
from gameserver.rest.paging import Pages
from gameserver.rest.text import WITH_LINES
from gameserver.rest.versions import version_field
from gameserver.slides.models import IN_THOUSANDS, Film, Kind, Slide
from gameserver.slides.receiving import ManyFilesParser

_KEY_HEADER = "Idempotency-Key"


class SlideDetailsSerializer(serializers.ModelSerializer):
    serializer_field_mapping = WITH_LINES

    class Meta:
        model = Slide
        fields = [
            *("accession", "patient_reference", "collected_at", "is_urgent"),
            *("red_cell_count", "white_cell_count", "stain", "notes"),
            *("age", "sex", "is_pregnant", "place", "rapid_test"),
        ]
        extra_kwargs = {
            "collected_at": {"validators": [check_collection_time]},
            "white_cell_count": {"error_messages": {"max_value": IN_THOUSANDS}},
        }

    def validate_red_cell_count(self, value: float | None) -> float | None:
        if value != value:  # NaN passes every limit.
            raise serializers.ValidationError(_("Enter a number."))
        return value

    validate_white_cell_count = validate_age = validate_red_cell_count


class SlideChangeSerializer(SlideDetailsSerializer):
    version = version_field()

    class Meta(SlideDetailsSerializer.Meta):
        fields = [*SlideDetailsSerializer.Meta.fields, "version"]


def _files_field(*, required: bool) -> serializers.ListField:
    return serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        required=required,
        allow_empty=not required,
        help_text="Images or zips. Repeat the field for each.",
    )


class FilesSerializer(serializers.Serializer):
    files = _files_field(required=True)
    kind = serializers.ChoiceField(Kind.choices, default=Kind.AUTO.value)
    film = serializers.ChoiceField(Film.choices, default=Film.THIN.value)


class OpenSlideSerializer(SlideDetailsSerializer):
    clinic = serializers.IntegerField(
        required=False, min_value=1, max_value=MAX_ID, help_text="An admin must name one."
    )

    class Meta(SlideDetailsSerializer.Meta):
        fields = [*SlideDetailsSerializer.Meta.fields, "clinic"]


class OpenSlideWithFilesSerializer(OpenSlideSerializer, FilesSerializer):
    files = _files_field(required=False)

    class Meta(OpenSlideSerializer.Meta):
        fields = [*OpenSlideSerializer.Meta.fields, "files", "kind", "film"]


class SearchSerializer(serializers.Serializer):
    q = serializers.CharField(
        required=False,
        allow_blank=True,
        max_length=64,
        help_text="Part of an accession or a patient reference, or a slide's id.",
    )
    show = serializers.ChoiceField(worklist.Show.choices, required=False)
    clinic = serializers.IntegerField(required=False, min_value=1, max_value=MAX_ID)


class SlidesView(ClinicView):
    parser_classes = [JSONParser, ManyFilesParser]
    pagination_class = Pages
    throttle_classes = [UploadRate]

    @extend_schema(parameters=[SearchSerializer], responses=out.SlideSummarySerializer(many=True))
    def get(self, request: Request) -> Response:
        """The worklist: contradicted, urgent and suspected slides first, and signed ones last."""
        wanted = validated(SearchSerializer, request.query_params)
        page = self.paginate_queryset(worklist.search(user_of(request), **wanted)) or []
        entries = worklist.entries_of(page, SiteSettings.current())
        return self.get_paginated_response(out.SlideSummarySerializer(entries, many=True).data)

    @extend_schema(
        request={
            "application/json": OpenSlideSerializer,
            "multipart/form-data": OpenSlideWithFilesSerializer,
        },
        parameters=[
            OpenApiParameter(
                _KEY_HEADER,
                location="header",
                description="Any text. A retry with the same key answers 200 with the same slide.",
            )
        ],
        responses={201: out.NewSlideSerializer, 200: out.NewSlideSerializer, **REFUSED},
    )
    def post(self, request: Request) -> Response:
        """Open a slide. As multipart, the request may carry its files too."""
        user, details = user_of(request), validated(OpenSlideWithFilesSerializer, request.data)
        files, kind, film = details.pop("files", []), details.pop("kind"), details.pop("film")
        clinic = _clinic_for(user, details.pop("clinic", None))
        key = request.headers.get(_KEY_HEADER, "")
        slide, is_new = uploading.open_slide_once(user, clinic, key, **details)
        blinding.require_sight(user, [slide.pk])  # A reused key may find a hidden slide.
        receipts = uploading.add_files(user, slide, files, kind, film)
        overview = overview_of(queries.readings().get(slide=slide))
        body = out.NewSlideSerializer(overview, context={"receipts": receipts}).data
        return Response(body, status.HTTP_201_CREATED if is_new else status.HTTP_200_OK)


def _clinic_for(user: User, clinic_id: int | None) -> Clinic:
    clinic = queries.visible_clinics(user).filter(pk=clinic_id or user.clinic_id or 0).first()
    if clinic is None:
        raise serializers.ValidationError({"clinic": [_("Choose one of your clinics.")]})
    return clinic


class SlideView(ClinicView):
    parser_classes = [JSONParser, ManyFilesParser]

    @extend_schema(responses=out.SlideSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """A slide's progress and result. Poll it until `phase` is `finished`."""
        return Response(out.SlideSerializer(overview_of(self.reading())).data)

    @extend_schema(request=SlideChangeSerializer, responses={200: out.SlideSerializer, **REFUSED})
    def patch(self, request: Request, **_: Any) -> Response:
        """Correct a slide's details. A signed report keeps the old ones until it is amended."""
        slide = self.reading().slide
        details = validated(SlideChangeSerializer, request.data, partial=True)
        reviewing.edit_slide(user_of(request), slide, **details)
        return self.get(request)

    @extend_schema(responses={204: None, **REFUSED})
    def delete(self, request: Request, **_: Any) -> Response:
        """Erase a slide's pixels, patient details and reports. The anonymous votes stay."""
        deleting.delete_slide(user_of(request), self.reading().slide)
        return Response(status=status.HTTP_204_NO_CONTENT)


class FilesView(ClinicView):
    parser_classes = [ManyFilesParser]
    throttle_classes = [UploadRate]

    @extend_schema(request=FilesSerializer, responses={202: out.ReceiptsSerializer, **REFUSED})
    def post(self, request: Request, **_: Any) -> Response:
        """Add images or zips, to be cut into cells. Sending a file again adds nothing."""
        slide, sent = self.reading().slide, validated(FilesSerializer, request.data)
        receipts = uploading.add_files(user_of(request), slide, **sent)
        return Response(out.ReceiptsSerializer({"files": receipts}).data, status.HTTP_202_ACCEPTED)
