"""Accounts, settings and the audit trail."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from gameserver.accounts import resets
from gameserver.accounts.access import user_of
from gameserver.accounts.api import AccountSerializer
from gameserver.accounts.models import AuditEntry, ResetRequest, SiteSettings
from gameserver.console.api.base import AdminList, AdminView, TextSearchSerializer
from gameserver.console.running import people, site_settings, trail
from gameserver.reports import staff
from gameserver.rest.http import REFUSED, validated
from gameserver.rest.versions import VersionedSerializer


class ResetLinkSerializer(serializers.ModelSerializer):
    nickname = serializers.CharField(source="user.nickname")
    link = serializers.SerializerMethodField(help_text="Whoever holds it can take the account.")

    class Meta:
        model = ResetRequest
        fields = ["id", "user", "nickname", "requested_at", "link"]

    def get_link(self, reset: ResetRequest) -> str:
        return str(self.context["request"].build_absolute_uri(resets.reset_link(reset.user)))


class SiteSettingsSerializer(VersionedSerializer):
    facts_of = staticmethod(site_settings.facts_of)

    class Meta:
        model = SiteSettings
        fields = [*site_settings.LABELS, "version"]


class AuditEntrySerializer(serializers.ModelSerializer):
    nickname = serializers.CharField(source="actor.nickname", allow_null=True)
    subject_name = serializers.SerializerMethodField(help_text="Empty for a slide, or if gone.")
    reason = serializers.SerializerMethodField(help_text="As given for a sanction.")

    class Meta:
        model = AuditEntry
        fields = [
            *("id", "at", "actor", "nickname", "action"),
            *("subject", "subject_name", "reason", "details"),
        ]

    def get_subject_name(self, entry: AuditEntry) -> str:
        return str(self.context["lines"][entry.pk].subject_name)

    def get_reason(self, entry: AuditEntry) -> str:
        return str(self.context["lines"][entry.pk].reason)


class AccountsView(AdminList):
    @extend_schema(parameters=[TextSearchSerializer], responses=AccountSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Accounts, by part of a nickname, surname or e-mail address."""
        text = validated(TextSearchSerializer, request.query_params)["q"]
        return self.listing(people.find_people(text), AccountSerializer)


class OpenResetView(AdminView):
    @extend_schema(request=None, responses={201: ResetLinkSerializer})
    def post(self, request: Request, id: int) -> Response:
        """Make a password reset link to pass on."""
        reset = people.open_reset(user_of(request), get_object_or_404(people.people(), pk=id))
        body = ResetLinkSerializer(reset, context={"request": request}).data
        return Response(body, status.HTTP_201_CREATED)


class MembershipView(AdminView):
    @extend_schema(responses={204: None, **REFUSED})
    def delete(self, request: Request, id: int) -> Response:
        """Take a clinician out of their clinic. They keep a player's account."""
        staff.remove_clinician(user_of(request), get_object_or_404(people.people(), pk=id))
        return Response(status=status.HTTP_204_NO_CONTENT)


class ResetsView(AdminList):
    @extend_schema(responses=ResetLinkSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Reset links that could not be mailed."""
        return self.listing(resets.waiting_resets(), ResetLinkSerializer)


class ResetView(AdminView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Take one off the list."""
        people.dismiss_reset(user_of(request), get_object_or_404(resets.waiting_resets(), pk=id))
        return Response(status=status.HTTP_204_NO_CONTENT)


class SettingsView(AdminView):
    @extend_schema(responses=SiteSettingsSerializer)
    def get(self, request: Request) -> Response:
        """The site's settings."""
        return Response(SiteSettingsSerializer(SiteSettings.current()).data)

    @extend_schema(
        request=SiteSettingsSerializer, responses={200: SiteSettingsSerializer, **REFUSED}
    )
    def patch(self, request: Request) -> Response:
        """Change them. Slides that are still being read follow at once."""
        values = validated(SiteSettingsSerializer, request.data, partial=True)
        site_settings.change_settings(user_of(request), **values)
        return self.get(request)


class TrailView(AdminList):
    @extend_schema(parameters=[TextSearchSerializer], responses=AuditEntrySerializer(many=True))
    def get(self, request: Request) -> Response:
        """Who did what. `q` is part of a name or an action, or a subject such as `slide 12`."""
        text = validated(TextSearchSerializer, request.query_params)["q"]
        page = self.paginate_queryset(trail.find_entries(text)) or []
        lines = {line.entry.pk: line for line in trail.lines_of(page)}
        body = AuditEntrySerializer(page, many=True, context={"lines": lines}).data
        return self.get_paginated_response(body)
