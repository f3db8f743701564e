"""What every API endpoint shares: checking input, the shape of errors, and serving files."""

import logging
from collections.abc import Callable
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, Any

from django.contrib.auth.models import Permission
from django.core.exceptions import ValidationError
from django.db import InterfaceError, OperationalError
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import FileResponse, HttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers, status
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView, exception_handler

from gameserver.refusal import Refused
from gameserver.rest.limits import refuse_long_lists
from gameserver.rest.versions import ChangeSerializer

logger = logging.getLogger(__name__)

MAX_ID = 2**63 - 1
JPEG = {(200, "image/jpeg"): OpenApiTypes.BINARY}
ZIP = {(200, "application/zip"): OpenApiTypes.BINARY}
"""For `extend_schema(responses=...)`."""


class RefusalSerializer(serializers.Serializer):
    detail = serializers.CharField()
    code = serializers.CharField(required=False, help_text="Always there in a 409.")
    changes = ChangeSerializer(many=True, required=False, help_text="If the code is `conflict`.")
    version = serializers.CharField(required=False, help_text="Send this to save all the same.")


REFUSED = {409: RefusalSerializer}


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refused):
        refusal = RefusalSerializer({"detail": str(error), **vars(error)})
        return Response(refusal.data, status.HTTP_409_CONFLICT)
    if isinstance(error, OSError | OperationalError | InterfaceError):
        logger.error("A request failed for want of storage or the database", exc_info=error)
        body = {"detail": _("This could not be stored. Try again shortly."), "code": "unavailable"}
        return Response(body, status.HTTP_503_SERVICE_UNAVAILABLE, headers={"Retry-After": "5"})
    if isinstance(error, ValidationError):  # From an action that the pages share.
        error = serializers.ValidationError(serializers.as_serializer_error(error))
    return exception_handler(error, context)


def validated(serializer: type[Serializer] | Serializer, data: Any, **options: Any) -> Any:
    """The checked input of a request; bad input answers 400.

    A busy endpoint can pass one serializer for all its requests, if that keeps no state.
    """
    if isinstance(serializer, Serializer):
        refuse_long_lists(serializer, data)
        with suppress(serializers.ValidationError):  # A new one words the errors.
            return serializer.run_validation(data)
        serializer = type(serializer)
    checked = serializer(data=data, **options)
    refuse_long_lists(checked, data)
    checked.is_valid(raise_exception=True)
    return checked.validated_data


def require_valid(form: BaseForm) -> None:
    """Let an endpoint share a page's form: its errors answer 400."""
    if not form.is_valid():
        raise serializers.ValidationError(
            {name: [str(error) for error in errors] for name, errors in form.errors.items()}
        )


class Endpoint(GenericAPIView):
    """A view whose address may hold an `id`, and which is paged if it names a class for that."""

    pagination_class: Any = None

    def get_queryset(self) -> QuerySet[Any]:
        return Permission.objects.none()  # Only the schema asks, to learn the type of `id`.


class FileView(APIView):
    """An endpoint that answers with something other than JSON, whatever the client accepts."""

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)


def download(name: str, kind: str, write: Callable[[IO[bytes]], None]) -> FileResponse:
    """Written to disk first: memory stays flat, and a failure is an error, not a short file."""
    file = TemporaryFile()  # noqa: SIM115  The response closes it.
    write(file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name, content_type=kind)


def image_response(jpeg: bytes) -> HttpResponse:
    return HttpResponse(jpeg, content_type="image/jpeg")
