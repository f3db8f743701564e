"""A clinic's register and monthly return."""

from datetime import date
from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import CharField, DictField, FloatField, IntegerField

from gameserver.accounts.access import user_of
from gameserver.reports.api.base import ClinicView
from gameserver.reports.quality import blinding
from gameserver.reports.records import dhis2
from gameserver.reports.records.forms import RegisterFilters
from gameserver.reports.records.register import GROUPS, Line, lines_of, slides_between
from gameserver.reports.records.returns import Return, figures
from gameserver.rest.http import REFUSED, FileView, require_valid
from gameserver.rest.spreadsheet import csv_response

_CSV: dict[Any, Any] = {(200, "text/csv"): OpenApiTypes.STR}
_MONTH = OpenApiParameter("month", location="path", description="Such as 2026-03.")
_FILTERS = [
    *(
        OpenApiParameter(name, date, description="Default: this month.")
        for name in ("start", "end")
    ),
    OpenApiParameter("q", description="Part of an accession, a patient reference or a place."),
    *(OpenApiParameter(kind, enum=list(groups)) for kind, groups in GROUPS.items()),
]
_OF_SLIDE = (
    "id",
    "accession",
    "patient_reference",
    "age",
    "sex",
    "is_pregnant",
    "place",
    "rapid_test",
)
_OF_REPORT = (
    "outcome",
    "film",
    "species",
    "gametocytes",
    "per_ul",
    "percent",
    "signer",
    "signed_at",
)


class TestedSerializer(serializers.Serializer):
    tested = IntegerField(help_text="Slides with a signed report.")
    positive = IntegerField(help_text="Those of them whose latest report says `detected`.")


class MinutesSerializer(serializers.Serializer):
    median = FloatField(allow_null=True)
    longest = FloatField(allow_null=True)


class ReturnSerializer(TestedSerializer):
    clinic = IntegerField()
    month = CharField()
    none_seen = IntegerField()
    inconclusive = IntegerField(help_text="Signed as `suspected`, `inconclusive` or `too_few`.")
    unsigned = IntegerField()
    to_amend = IntegerField(help_text="Counted by a report that is outdated or contradicted.")
    by_species = DictField(child=IntegerField(), help_text="Each positive slide is under one key.")
    by_age = DictField(child=TestedSerializer())
    by_sex = DictField(child=TestedSerializer())
    by_pregnancy = DictField(child=TestedSerializer())
    turnaround_minutes = MinutesSerializer(help_text="From receipt to the first signature.")


class RegisterCsvView(FileView, ClinicView):
    @extend_schema(parameters=_FILTERS, responses=_CSV | REFUSED)
    def get(self, request: Request, id: int) -> HttpResponse:
        """One row for each slide, oldest first, with its latest signed report."""
        clinic, filters = self.clinic(), RegisterFilters(request.query_params.dict())
        require_valid(filters)
        start, end = filters.cleaned_data["start"], filters.cleaned_data["end"]
        blinding.require_sight(user_of(request), slides_between(clinic, start, end))
        rows = map(_row, lines_of(clinic, **filters.cleaned_data))
        name = f"register-{start}-to-{end}.csv"
        return csv_response(name, ("date", *_OF_SLIDE, "report_state", *_OF_REPORT), rows)


def _row(line: Line) -> list[Any]:
    slide, report = line.slide, line.report
    row = [line.time.date(), *(getattr(slide, name) for name in _OF_SLIDE), slide.report_state]
    if report is None:
        return row + [None] * len(_OF_REPORT)
    result = report.findings.result
    return [
        *(*row, report.outcome, result.film, " ".join(report.species), report.gametocytes),
        *(result.per_ul, result.percent, report.signer, report.signed_at.isoformat("T", "seconds")),
    ]


class MonthView(ClinicView):
    def monthly(self, month: date) -> Return:
        monthly = Return(self.clinic(), month)
        slides = slides_between(monthly.clinic, month, monthly.last_day)
        blinding.require_sight(user_of(self.request), slides)
        return monthly


class ReturnView(MonthView):
    @extend_schema(parameters=[_MONTH], responses={200: ReturnSerializer, **REFUSED})
    def get(self, request: Request, id: int, month: date) -> Response:
        """Each slide counts once, in the month of its collection or else of its receipt."""
        return Response(ReturnSerializer(self.monthly(month).summary()).data)


class ReturnCsvView(FileView, MonthView):
    @extend_schema(parameters=[_MONTH], responses=_CSV | REFUSED)
    def get(self, request: Request, id: int, month: date) -> HttpResponse:
        """One row for each figure."""
        monthly = self.monthly(month)
        values = {each.name: monthly.count(**each.groups) for each in figures()}
        minutes = {
            f"turnaround_{name}_minutes": n for name, n in monthly.turnaround_minutes.items()
        }
        named = (values | {"to_amend": monthly.to_amend} | minutes).items()
        rows = ([monthly.clinic.name, f"{month:%Y-%m}", *each] for each in named)
        return csv_response(
            f"return-{month:%Y-%m}.csv", ("clinic", "month", "figure", "value"), rows
        )


class Dhis2View(MonthView):
    @extend_schema(parameters=[_MONTH], responses={200: OpenApiTypes.OBJECT, **REFUSED})
    def get(self, request: Request, id: int, month: date) -> Response:
        """The return as a DHIS2 data value set, under the ids that the clinic's head entered."""
        return Response(dhis2.data_value_set(self.monthly(month)))
