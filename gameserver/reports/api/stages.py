"""The stages of a slide's confirmed parasites."""

from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from gameserver.accounts.access import user_of
from gameserver.reports.api import serializers as out
from gameserver.reports.api.base import ClinicView
from gameserver.reports.review import reviewing
from gameserver.reports.summaries.overview import overview_of
from gameserver.rest.http import MAX_ID, REFUSED, validated
from gameserver.rest.paging import Pages
from gameserver.rest.versions import version_field
from gameserver.stages.models import Stage
from gameserver.stages.queries import Staging, confirmed_on, stage_fact, stagings_of

_MAX_STAGES = 500


class ProposalSerializer(serializers.Serializer):
    stage = serializers.ChoiceField(Stage.choices)


class CrowdGuessSerializer(ProposalSerializer):
    votes = serializers.IntegerField(help_text="For any stage.")
    is_sure = serializers.BooleanField(help_text="Votes settled it, and no person has staged it.")


class StagingSerializer(serializers.Serializer):
    cell = serializers.IntegerField(source="place.pk")
    stage = serializers.ChoiceField(
        Stage.choices, allow_null=True, help_text="A person's word. Only this reaches a report."
    )
    staged_by = serializers.CharField(allow_blank=True, help_text="Who set it, or took it back.")
    machine = serializers.SerializerMethodField(help_text="Its proposal, once it has examples.")
    crowd = CrowdGuessSerializer(allow_null=True, help_text="The players' likeliest stage.")
    relative_width = serializers.FloatField(
        allow_null=True, help_text="Over that of the median cell in its field. Null for a crop."
    )
    tile = serializers.SerializerMethodField()
    version = serializers.CharField(source="fact.version", help_text="It changes with `stage`.")

    @extend_schema_field(ProposalSerializer(allow_null=True))
    def get_machine(self, staging: Staging) -> dict[str, str] | None:
        return {"stage": staging.proposal.value} if staging.proposal else None

    def get_tile(self, staging: Staging) -> str:
        return reverse("api-tile", args=[staging.place.slide_id, staging.place.pk])


class NewStageSerializer(serializers.Serializer):
    cell = serializers.IntegerField(min_value=1, max_value=MAX_ID)
    stage = serializers.ChoiceField(Stage.choices, allow_null=True, help_text="Null takes it back.")
    version = version_field()


class NewStagesSerializer(serializers.Serializer):
    stages = serializers.ListField(child=NewStageSerializer(), min_length=1, max_length=_MAX_STAGES)


class StagedSlideSerializer(out.SlideSerializer):
    cell_versions = serializers.SerializerMethodField(help_text="Of the stages just set, by cell.")

    def get_cell_versions(self, _: Any) -> dict[str, str]:
        facts = (stage_fact(*each) for each in self.context["stages"].items())
        return {fact.name: fact.version for fact in facts}


class StagesView(ClinicView):
    pagination_class = Pages

    @extend_schema(responses=StagingSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """Each confirmed parasite of the thin film, with what is known of its stage."""
        page = self.paginate_queryset(confirmed_on(self.reading().slide))
        stagings = stagings_of(page or [])
        return self.get_paginated_response(StagingSerializer(stagings, many=True).data)

    @extend_schema(request=NewStagesSerializer, responses={200: StagedSlideSerializer, **REFUSED})
    def post(self, request: Request, **_: Any) -> Response:
        """Set confirmed parasites' stages. Answers with the slide as it now stands."""
        slide, sent = self.reading().slide, validated(NewStagesSerializer, request.data)["stages"]
        stages = {each["cell"]: each["stage"] and Stage(each["stage"]) for each in sent}
        seen = {each["cell"]: each["version"] for each in sent if "version" in each}
        reviewing.stage_parasites(user_of(request), slide, stages, seen)
        overview = overview_of(self.reading())
        return Response(StagedSlideSerializer(overview, context={"stages": stages}).data)
