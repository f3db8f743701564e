"""What holds for every request, whichever server stands before Django."""

from collections.abc import Callable
from http import HTTPStatus

from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.middleware.locale import LocaleMiddleware
from django.utils import translation

Handler = Callable[[HttpRequest], HttpResponseBase]

_MONITORING = ("/healthz", "/readyz", "/metrics")


def monitor_by_any_name(get_response: Handler) -> Handler:
    """A monitor calls a container by its service's name or its address, which nobody lists.

    These routes build no link and set no cookie, so a false name gains nothing.
    """

    def rename(request: HttpRequest) -> HttpResponseBase:
        if request.path_info in _MONITORING:
            request.META["HTTP_HOST"] = "localhost"
        return get_response(request)

    return rename


def require_length(get_response: Handler) -> Handler:
    """Django takes a body of no declared length for an empty one, and would answer as if saved.

    Waitress and nginx count the chunks and pass the length on. Gunicorn does not.
    """

    def check(request: HttpRequest) -> HttpResponseBase:
        if "HTTP_TRANSFER_ENCODING" in request.META and not request.META.get("CONTENT_LENGTH"):
            detail = "Send the body with a Content-Length header, not in chunks."
            body = {"detail": detail, "code": "length_required"}
            return JsonResponse(body, status=HTTPStatus.LENGTH_REQUIRED)
        return get_response(request)

    return check


def forbid_caching(get_response: Handler) -> Handler:
    """A copy in a browser's cache would outlive a deletion, so a view must ask to be cached."""

    def mark(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.headers.setdefault("Cache-Control", "private, no-store")
        return response

    return mark


class LanguageMiddleware(LocaleMiddleware):
    """The console is not translated, but it shares some words with the pages that are."""

    def process_request(self, request: HttpRequest) -> None:
        super().process_request(request)
        if request.path_info.startswith(("/console/", "/api/v1/console/")):
            request.LANGUAGE_CODE = "en"
            translation.activate("en")
