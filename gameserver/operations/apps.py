import gc

from django.apps import AppConfig
from django.contrib.staticfiles.apps import StaticFilesConfig as DjangoStaticFilesConfig


class OperationsConfig(AppConfig):
    name = "gameserver.operations"
    default = True

    def ready(self) -> None:
        # At Python's 700, fetching one slide's rows sets off collections of the whole heap.
        gc.set_threshold(20_000)


class StaticFilesConfig(DjangoStaticFilesConfig):
    """Of the API browser's files, only Swagger UI's one bundle is used."""

    default = False
    ignore_patterns = [*DjangoStaticFilesConfig.ignore_patterns, "*.map", "redoc", "*-es-bundle*"]
