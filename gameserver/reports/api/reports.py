"""Signing, and results out."""

from itertools import chain
from typing import Any

from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from gameserver.accounts.access import user_of
from gameserver.diagnosis.models import Reading
from gameserver.reports import queries
from gameserver.reports.api import serializers as out
from gameserver.reports.api.base import ClinicView
from gameserver.reports.content.findings import findings_of
from gameserver.reports.content.results import Species
from gameserver.reports.exports import fhir
from gameserver.reports.models import Report
from gameserver.reports.review import signing, suspects
from gameserver.reports.review.standing import Standing, State
from gameserver.reports.summaries.overview import overview_of
from gameserver.reports.summaries.worklist import entry_of
from gameserver.rest.http import MAX_ID, REFUSED, FileView, validated
from gameserver.rest.spreadsheet import csv_response
from gameserver.rest.text import WITH_LINES
from gameserver.rest.versions import version_field

_FHIR_JSON = "application/fhir+json"
_CSV_COLUMNS = (
    *("id", "file", "x", "y", "diagnosis", "probability", "status"),
    *("votes", "infected_votes", "healthy_votes", "machine_score", "reviewed_by"),
    *("film", "is_white_cell", "stage"),
)


class SignatureSerializer(serializers.ModelSerializer):
    serializer_field_mapping = WITH_LINES

    version = version_field()
    confirmed = serializers.IntegerField(
        required=False, min_value=0, help_text="If given, the result's must be the same."
    )
    percent = serializers.FloatField(
        required=False,
        allow_null=True,
        help_text="If given, the result's must be within a tenth of it, and as severe.",
    )
    per_ul = serializers.IntegerField(
        required=False,
        allow_null=True,
        min_value=0,
        max_value=MAX_ID,
        help_text="Checked as `percent` is.",
    )
    species = serializers.ListField(child=serializers.ChoiceField(Species.choices), required=False)

    class Meta:
        model = Report
        fields = [
            *("outcome", "version", "confirmed", "percent", "per_ul"),
            *("species", "gametocytes", "comment", "reason"),
        ]
        extra_kwargs = {
            "outcome": {"help_text": "What you are signing. The result's must be the same."},
            "reason": {"help_text": "Required for an amendment."},
        }


class VersionSerializer(serializers.Serializer):
    version = serializers.IntegerField(
        required=False, min_value=1, help_text="Default: the latest."
    )


def _described(reading: Reading, reports: Report | list[Report], *, many: bool = False) -> Any:
    return out.ReportSerializer(reports, many=many, context={"entry": entry_of(reading)}).data


class ReportsView(ClinicView):
    @extend_schema(responses=out.ReportSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """Every signed version, oldest first."""
        reading = self.reading()
        reports = list(reading.slide.reports.order_by("version"))
        return Response(_described(reading, reports, many=True))

    @extend_schema(request=SignatureSerializer, responses={201: out.ReportSerializer, **REFUSED})
    def post(self, request: Request, **_: Any) -> Response:
        """Sign the result as it stands, or amend the signed report. Players stop reading."""
        slide, signature = self.reading().slide, validated(SignatureSerializer, request.data)
        report = signing.sign(user_of(request), slide, **signature)
        return Response(_described(self.reading(), report), status.HTTP_201_CREATED)


class ReportView(ClinicView):
    @extend_schema(responses=out.ReportSerializer)
    def get(self, request: Request, version: int, **_: Any) -> Response:
        """One version, as it was signed, and whether it still stands."""
        reading = self.reading()
        report = get_object_or_404(reading.slide.reports, version=version)
        return Response(_described(reading, report))


class CsvView(FileView, ClinicView):
    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, **_: Any) -> HttpResponse:
        """One row for each cell, suspects first. It is safe to open in a spreadsheet."""
        reading = self.reading()
        rows = []
        for each in queries.readings_by_film(reading).values():
            reviewers = suspects.reviewers_of(each)
            for cell in out.CellSerializer(suspects.cells_of(each), many=True).data:
                row = cell | {"reviewed_by": reviewers.get(cell["id"])}
                rows.append([row[name] for name in _CSV_COLUMNS])
        return csv_response(f"slide-{reading.slide_id}-cells.csv", _CSV_COLUMNS, rows)


class FilmsCsvView(FileView, ClinicView):
    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, **_: Any) -> HttpResponse:
        """One row for each film's finding, as things stand, the leading one first."""
        entry, header = entry_of(self.reading()), list(out.FindingSerializer().fields)
        of_stages = list(out.StagesSerializer().fields)
        rows = (
            [
                entry.slide.accession,
                *out.FindingSerializer(each).data.values(),
                *(getattr(each.stages, name, None) for name in of_stages),
            ]
            for each in entry.result.films
        )
        header = ["accession", *header, *map(_stage_column, of_stages)]
        return csv_response(f"slide-{entry.slide.pk}-films.csv", header, rows)


def _stage_column(name: str) -> str:
    """A film's row already has `gametocytes`, `percent` and `per_ul`, with other meanings."""
    if name.startswith(("percent", "per_ul")):
        return f"asexual_{name}"
    return name if name.startswith("un") else f"staged_{name}"


class ExportView(ClinicView):
    @extend_schema(responses=out.ExportSerializer)
    def get(self, request: Request, **_: Any) -> Response:
        """The slide, its reports, its tallies and all its cells in one document."""
        reading = self.reading()
        export = {
            "slide": overview_of(reading),
            "reports": reading.slide.reports.order_by("version"),
            "tallies": reading.slide.tallies.order_by("pk"),
            "cells": chain(*map(suspects.cells_of, queries.readings_by_film(reading).values())),
        }
        return Response(out.ExportSerializer(export, context={"entry": export["slide"]}).data)


class FhirView(FileView, ClinicView):
    @extend_schema(
        parameters=[VersionSerializer], responses={(200, _FHIR_JSON): OpenApiTypes.OBJECT}
    )
    def get(self, request: Request, **_: Any) -> HttpResponse:
        """A FHIR R4 bundle of the signed report or, until there is one, a preliminary result."""
        reading, wanted = self.reading(), validated(VersionSerializer, request.query_params)
        slide, entry = reading.slide, entry_of(reading)
        report = get_object_or_404(slide.reports, **wanted) if wanted else entry.report
        findings = report.findings if report else findings_of(reading, entry.result)
        standing = entry.standing_of(report) if report else Standing(State.CURRENT)
        return JsonResponse(
            fhir.bundle_of(slide, findings, report, standing), content_type=_FHIR_JSON
        )
