"""Input that is too long, too deep or too large is refused before it costs anything."""

from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views import defaults
from rest_framework import parsers, serializers
from rest_framework.exceptions import ParseError

MAX_DEPTH = 20
MAX_ITEMS = 1000  # Of a list whose field states no `max_length`.


class JSONParser(parsers.JSONParser):
    """Refuses what Python can parse but would fail on later, when a message quotes it."""

    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            data = super().parse(*args, **kwargs)
            if _is_shallow(data):
                return data
        except RecursionError:
            pass
        except UnicodeEncodeError:
            raise ParseError("JSON parse error - a \\u escape is half of a character.") from None
        raise ParseError(f"JSON parse error - nested more than {MAX_DEPTH} levels deep.")


def _is_shallow(data: object) -> bool:
    """Raises `UnicodeEncodeError` for a text that could not be stored or sent back."""
    level = [data]
    for _depth in range(MAX_DEPTH + 1):
        below: list[object] = []
        for each in filter(None, level):
            if type(each) is str:
                each.encode()
            elif type(each) is list:
                below += each
            elif type(each) is dict:
                below += (*each, *each.values())
        level = below
    return not level


def refuse_long_lists(serializer: serializers.Serializer, data: object) -> None:
    """DRF checks every item of a list, and words an error for each, before it checks the length."""
    if isinstance(data, dict):
        for name, field in serializer.fields.items():
            _refuse_long(name, field, data.get(name))


def _refuse_long(name: str, field: serializers.Field, value: object) -> None:
    if isinstance(field, serializers.Serializer):
        refuse_long_lists(field, value)
    elif hasattr(field, "child") and isinstance(value, list | dict):
        most = getattr(field, "max_length", None) or MAX_ITEMS
        if len(value) > most:
            message = serializers.ListField.default_error_messages["max_length"]
            raise serializers.ValidationError({name: [message.format(max_length=most)]})
        for item in value.values() if isinstance(value, dict) else value:
            _refuse_long(name, field.child, item)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django's answer to a request past one of its own limits does not say which."""
    if isinstance(exception, TooManyFilesSent):
        code, most = "too_many_files", settings.DATA_UPLOAD_MAX_NUMBER_FILES
        text = _("One request may hold at most %(most)s files. Send them in parts, or as a zip.")
    elif isinstance(exception, TooManyFieldsSent):
        code, most = "too_many_fields", settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
        text = _("One request may hold at most %(most)s fields.")
    elif isinstance(exception, RequestDataTooBig):
        code, most = "too_large", settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        text = _("Apart from files, one request may hold at most %(most)s bytes.")
    else:
        return defaults.bad_request(request, exception)
    detail, status = text % {"most": f"{most:,}"}, HTTPStatus.REQUEST_ENTITY_TOO_LARGE
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": detail, "code": code}, status=status)
    context = {"title": _("That was too much, so nothing was saved"), "detail": detail}
    return render(request, "413.html", context, status=status)
