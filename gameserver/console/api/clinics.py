"""Clinics, invitations and webhooks."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from gameserver.accounts import invitations
from gameserver.accounts.access import user_of
from gameserver.accounts.models import CLINIC_TAKEN, Clinic, Invitation
from gameserver.console.api.base import AdminList, AdminView
from gameserver.console.running import clinics
from gameserver.reports.clinics import details, update_clinic
from gameserver.reports.models import Webhook
from gameserver.reports.notices import webhooks
from gameserver.rest.http import MAX_ID, REFUSED, validated
from gameserver.rest.versions import VersionedSerializer
from gameserver.sql.keys import is_taken


class ClinicSerializer(VersionedSerializer):
    facts_of = staticmethod(details)

    clinicians = serializers.IntegerField(source="clinician_count", read_only=True)
    slides = serializers.IntegerField(source="slide_count", read_only=True)
    unsigned = serializers.IntegerField(read_only=True)
    detected = serializers.IntegerField(read_only=True, help_text="With a confirmed parasite.")
    contradicted = serializers.IntegerField(read_only=True)

    class Meta:
        model = Clinic
        fields = [
            *("id", "name", "region", "audience", "shares_cells", "is_sample"),
            *("clinicians", "slides", "unsigned", "detected", "contradicted", "version"),
        ]
        read_only_fields = ["is_sample"]

    def validate_name(self, name: str) -> str:
        if is_taken(self.instance or Clinic(), "name_key", name):
            raise serializers.ValidationError(CLINIC_TAKEN)
        return name


class InvitationSerializer(serializers.ModelSerializer):
    clinic = serializers.PrimaryKeyRelatedField(
        queryset=Clinic.objects.all(),
        pk_field=serializers.IntegerField(min_value=1, max_value=MAX_ID),
    )
    link = serializers.SerializerMethodField(help_text="Pass it on unless it was mailed.")

    class Meta:
        model = Invitation
        fields = ["id", "clinic", "email", "duty", "created_at", "mailed", "link"]
        read_only_fields = ["mailed"]

    def get_link(self, invitation: Invitation) -> str:
        link = invitations.invitation_link(invitation)
        return str(self.context["request"].build_absolute_uri(link))


class WebhookSerializer(VersionedSerializer):
    facts_of = staticmethod(clinics.webhook_facts)

    class Meta:
        model = Webhook
        fields = ["url", "version", "secret", "gone_at"]


def _clinic(id: int, code: int = status.HTTP_200_OK) -> Response:
    return Response(ClinicSerializer(get_object_or_404(clinics.clinics(), pk=id)).data, code)


def _webhook(id: int) -> Webhook:
    return get_object_or_404(Webhook, clinic=get_object_or_404(Clinic, pk=id))


class ClinicsView(AdminList):
    @extend_schema(responses=ClinicSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Every clinic, with counts of its slides. The slides themselves are at `/slides/`."""
        return self.listing(clinics.clinics(), ClinicSerializer)

    @extend_schema(request=ClinicSerializer, responses={201: ClinicSerializer, **REFUSED})
    def post(self, request: Request) -> Response:
        """Create a clinic."""
        fields = validated(ClinicSerializer, request.data)
        fields.pop("version", None)
        created = clinics.create_clinic(user_of(request), **fields)
        return _clinic(created.pk, status.HTTP_201_CREATED)


class OneClinicView(AdminView):
    @extend_schema(responses=ClinicSerializer)
    def get(self, request: Request, id: int) -> Response:
        """One clinic."""
        return _clinic(id)

    @extend_schema(request=ClinicSerializer, responses={200: ClinicSerializer, **REFUSED})
    def patch(self, request: Request, id: int) -> Response:
        """Change its name, region, audience or consent."""
        clinic = get_object_or_404(Clinic, pk=id)
        fields = validated(ClinicSerializer, request.data, instance=clinic, partial=True)
        update_clinic(user_of(request), clinic, **fields)
        return _clinic(id)


class WebhookView(AdminView):
    @extend_schema(responses=WebhookSerializer)
    def get(self, request: Request, id: int) -> Response:
        """The clinic's webhook, with the secret that signs its calls."""
        return Response(WebhookSerializer(_webhook(id)).data)

    @extend_schema(request=WebhookSerializer, responses={200: WebhookSerializer, **REFUSED})
    def put(self, request: Request, id: int) -> Response:
        """Set the address. The secret is made the first time, and then kept."""
        clinic, given = get_object_or_404(Clinic, pk=id), validated(WebhookSerializer, request.data)
        clinics.set_webhook(user_of(request), clinic, **given)
        return self.get(request, id)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Remove it, along with the calls that are still owed."""
        webhooks.remove_webhook(user_of(request), _webhook(id).clinic)
        return Response(status=status.HTTP_204_NO_CONTENT)


class WebhookSecretView(AdminView):
    @extend_schema(request=None, responses=WebhookSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Replace the secret."""
        webhooks.renew_secret(user_of(request), _webhook(id).clinic)
        return Response(WebhookSerializer(_webhook(id)).data)


class InvitationsView(AdminList):
    @extend_schema(responses=InvitationSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Invitations that can still be accepted."""
        return self.listing(invitations.open_invitations(), InvitationSerializer)

    @extend_schema(request=InvitationSerializer, responses={201: InvitationSerializer})
    def post(self, request: Request) -> Response:
        """Invite a clinician."""
        given = validated(InvitationSerializer, request.data)
        invitation = invitations.invite(user_of(request), **given)
        body = InvitationSerializer(invitation, context={"request": request}).data
        return Response(body, status.HTTP_201_CREATED)


class InvitationView(AdminView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Cancel an invitation."""
        invitation = get_object_or_404(invitations.open_invitations(), pk=id)
        invitations.cancel_invitation(user_of(request), invitation)
        return Response(status=status.HTTP_204_NO_CONTENT)
