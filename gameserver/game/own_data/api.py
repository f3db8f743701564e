from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from gameserver.accounts.access import SignedIn, user_of
from gameserver.game.own_data.deletion import ConfirmationForm, delete_account
from gameserver.game.own_data.export import AccountExportSerializer, export_account
from gameserver.rest.http import RefusalSerializer, require_valid, validated


class AccountDeletionSerializer(serializers.Serializer):
    password = serializers.CharField(max_length=200, trim_whitespace=False)


class ExportView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(responses=AccountExportSerializer)
    def get(self, request: Request) -> Response:
        """Everything that the site holds about you as a player."""
        headers = {
            "Content-Disposition": 'attachment; filename="ringhunt-account.json"',
            "Cache-Control": "no-store",
        }
        return Response(export_account(user_of(request)), headers=headers)


class DeletionView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(request=AccountDeletionSerializer, responses={204: None, 409: RefusalSerializer})
    def post(self, request: Request) -> Response:
        """Delete your account for good. Your votes stay, anonymised."""
        data = validated(AccountDeletionSerializer, request.data)
        require_valid(ConfirmationForm(request._request, data))
        delete_account(user_of(request))
        return Response(status=status.HTTP_204_NO_CONTENT)


urlpatterns = [
    path("account/export/", ExportView.as_view(), name="account-export"),
    path("account/deletion/", DeletionView.as_view()),
]
