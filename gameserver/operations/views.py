from http import HTTPStatus
from tempfile import TemporaryFile

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import Error as DatabaseError
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from rest_framework.request import Request

from gameserver.accounts.access import Admins, Anyone, open_to
from gameserver.accounts.models import SiteSettings
from gameserver.operations.metrics import SiteCollector
from gameserver.rest.http import FileView

_ROOM_BYTES = 2**20  # A disk that has refused a write often has a few blocks left.


@open_to(Anyone)
def health(request: HttpRequest) -> JsonResponse:
    """The process is alive."""
    return JsonResponse({"status": "ok"})


@open_to(Anyone)
def readiness(request: HttpRequest) -> JsonResponse:
    """The database answers and the disk takes writes. Redis is not asked: play needs none."""
    try:
        SiteSettings.objects.first()
    except DatabaseError:
        return JsonResponse({"status": "no database"}, status=HTTPStatus.SERVICE_UNAVAILABLE)
    try:
        _try_writing()
    except OSError as error:
        body = {"status": "no storage", "detail": error.strerror}
        return JsonResponse(body, status=HTTPStatus.SERVICE_UNAVAILABLE)
    return JsonResponse({"status": "ok"})


def _try_writing() -> None:
    """A count of free bytes would miss a quota, or a disk that has turned read-only."""
    folders = [settings.FILE_UPLOAD_TEMP_DIR]  # Uploads wait there. None is the system's folder.
    if connection.vendor == "sqlite" or isinstance(default_storage, FileSystemStorage):
        folders.append(str(settings.DATA_DIR))
    for folder in folders:
        with TemporaryFile(dir=folder) as file:
            file.write(bytes(_ROOM_BYTES))


class MetricsView(FileView):
    permission_classes = [Admins]

    @extend_schema(exclude=True)
    def get(self, request: Request) -> HttpResponse:
        registry = CollectorRegistry()
        registry.register(SiteCollector())
        return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)
