from collections.abc import Callable
from http import HTTPStatus

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase, JsonResponse

Handler = Callable[[HttpRequest], HttpResponseBase]


def too_large() -> JsonResponse:
    detail = f"One request may hold at most {settings.MAX_REQUEST_BYTES:,} bytes."
    body = {"detail": detail, "code": "too_large"}
    return JsonResponse(body, status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE)


def refuse_large_requests(get_response: Handler) -> Handler:
    """Middleware that goes by the declared length, before a byte of the body is stored."""

    def check(request: HttpRequest) -> HttpResponseBase:
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > settings.MAX_REQUEST_BYTES:
            return too_large()
        return get_response(request)

    return check
