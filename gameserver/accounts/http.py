"""What every API endpoint shares: paging, and the shape of errors."""

from typing import Any

from django.forms import BaseForm
from rest_framework import serializers, status
from rest_framework.pagination import PageNumberPagination
from rest_framework.response import Response

from gameserver.accounts.refusal import Refused


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


class RefusalSerializer(serializers.Serializer):
    detail = serializers.CharField()
    code = serializers.CharField()


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    # Imported here because DRF's views import this module through their settings.
    from rest_framework.views import exception_handler

    if isinstance(error, Refused):
        return Response({"detail": str(error), "code": error.code}, status.HTTP_409_CONFLICT)
    return exception_handler(error, context)


def validated(serializer: type[serializers.Serializer], data: Any, **options: Any) -> Any:
    """The checked input of a request; bad input answers 400."""
    checked = serializer(data=data, **options)
    checked.is_valid(raise_exception=True)
    return checked.validated_data


def require_valid(form: BaseForm) -> None:
    """Let an endpoint share a page's form: its errors answer 400."""
    if not form.is_valid():
        raise serializers.ValidationError(
            {name: [str(error) for error in errors] for name, errors in form.errors.items()}
        )
