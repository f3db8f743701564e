from http import HTTPStatus

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from rest_framework.request import Request

from gameserver.accounts.access import Admins, Anyone, open_to
from gameserver.accounts.models import SiteSettings
from gameserver.operations.metrics import SiteCollector
from gameserver.rest.http import FileView


@open_to(Anyone)
def health(request: HttpRequest) -> JsonResponse:
    """The process is alive."""
    return JsonResponse({"status": "ok"})


@open_to(Anyone)
def readiness(request: HttpRequest) -> JsonResponse:
    """The database answers and has its tables. Redis is not asked: play goes on without it."""
    try:
        SiteSettings.objects.first()
    except DatabaseError:
        return JsonResponse({"status": "no database"}, status=HTTPStatus.SERVICE_UNAVAILABLE)
    return JsonResponse({"status": "ok"})


class MetricsView(FileView):
    permission_classes = [Admins]

    @extend_schema(exclude=True)
    def get(self, request: Request) -> HttpResponse:
        registry = CollectorRegistry()
        registry.register(SiteCollector())
        return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)
