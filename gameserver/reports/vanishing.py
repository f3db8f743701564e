"""A slide can be deleted between two of the queries that answer a request.

Whatever was worked out from half a slide is thrown away, whether it failed or not. Locking the
slide instead would make every reader wait for the workers.
"""

from datetime import timedelta
from http import HTTPStatus

from django.core.exceptions import PermissionDenied, SuspiciousOperation
from django.db import DatabaseError
from django.http import Http404, HttpRequest, HttpResponseBase, JsonResponse
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin
from django.views.defaults import page_not_found

from gameserver.slides.models import Slide

_LATELY = timedelta(minutes=5)  # Longer than any deletion takes from its timestamp to its commit.
_OTHER_CAUSES = (Http404, PermissionDenied, SuspiciousOperation, DatabaseError)


class VanishingSlides(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponseBase | None:
        match = request.resolver_match
        if match is None or isinstance(error, _OTHER_CAUSES):
            return None
        if _names_a_deleted_slide(request):
            return _not_found(request)
        deleted = Slide.objects.filter(deleted_at__gt=timezone.now() - _LATELY)
        # The view may have tripped on a slide or image as it was deleted, so run it once more.
        if request.method == "GET" and (_slide_in(request) or deleted.exists()):
            answer: HttpResponseBase = match.func(request, *match.args, **match.kwargs)
            return answer
        return None

    def process_response(self, request: HttpRequest, answer: HttpResponseBase) -> HttpResponseBase:
        is_read = request.method == "GET" and answer.status_code == HTTPStatus.OK
        return _not_found(request) if is_read and _names_a_deleted_slide(request) else answer


def _slide_in(request: HttpRequest) -> int | None:
    match = request.resolver_match
    return match.kwargs["id"] if match and "slides/<int:id>/" in match.route else None


def _names_a_deleted_slide(request: HttpRequest) -> bool:
    slide = _slide_in(request)
    return slide is not None and Slide.objects.filter(pk=slide, deleted_at__isnull=False).exists()


def _not_found(request: HttpRequest) -> HttpResponseBase:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": "Not found."}, status=HTTPStatus.NOT_FOUND)
    return page_not_found(request, Slide.DoesNotExist())
