"""A clinic's own settings."""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from gameserver.accounts.access import user_of
from gameserver.accounts.models import Audience, Duty
from gameserver.machine.queries import clearing
from gameserver.reports import clinics
from gameserver.reports.api.base import ClinicView
from gameserver.rest.http import REFUSED, validated
from gameserver.rest.versions import version_field
from gameserver.saving.versions import version_of


class ClinicChoicesSerializer(serializers.Serializer):
    audience = serializers.ChoiceField(Audience.choices, help_text="Who may be dealt its cells.")
    shares_cells = serializers.BooleanField(
        help_text="Reviewed cells may become controls, teach other clinics and be exported."
    )
    mailed = serializers.ListField(
        child=serializers.IntegerField(), help_text="The clinicians who are mailed, by id."
    )
    version = version_field()


class ColleagueSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    nickname = serializers.CharField()
    duty = serializers.ChoiceField(Duty.choices)


class MachineStandingSerializer(serializers.Serializer):
    threshold = serializers.FloatField(allow_null=True, help_text="Null while it clears no cells.")
    confirmed = serializers.IntegerField(help_text="Parasites confirmed, toward the `needed`.")
    needed = serializers.IntegerField()
    audited = serializers.IntegerField(help_text="Cleared cells that people read anyway.")
    missed = serializers.IntegerField(help_text="Those of them that were infected.")


class ClinicSettingsSerializer(ClinicChoicesSerializer):
    name = serializers.CharField()
    clinicians = ColleagueSerializer(many=True)
    clearing = MachineStandingSerializer()


class ClinicSettingsView(ClinicView):
    @extend_schema(responses=ClinicSettingsSerializer)
    def get(self, request: Request, **_kwargs: Any) -> Response:
        """Who reads the clinic's slides, its consent, who is mailed, and the machine's standing."""
        clinic = self.clinic()
        settings = {
            "name": clinic.name,
            "audience": clinic.audience,
            "shares_cells": clinic.shares_cells,
            "clinicians": clinics.clinicians_of(clinic),
            "mailed": clinics.mailed_clinicians(clinic).values_list("pk", flat=True),
            "clearing": clearing(clinic),
            "version": version_of(clinics.own_choices(clinic)),
        }
        return Response(ClinicSettingsSerializer(settings).data)

    @extend_schema(
        request=ClinicChoicesSerializer, responses={200: ClinicSettingsSerializer, **REFUSED}
    )
    def patch(self, request: Request, **_kwargs: Any) -> Response:
        """Change them. Withdrawing consent takes the clinic's cells out of the controls at once."""
        user, clinic = user_of(request), self.clinic()
        choices = validated(ClinicChoicesSerializer, request.data, partial=True)
        if set(choices.get("mailed", ())) - {each.pk for each in clinics.clinicians_of(clinic)}:
            message = _("Only the clinic's own clinicians can be mailed.")
            raise serializers.ValidationError({"mailed": [message]})
        clinics.choose(user, clinic, **choices)
        return self.get(request)
