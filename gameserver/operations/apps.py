from django.apps import AppConfig
from django.contrib.staticfiles.apps import StaticFilesConfig as DjangoStaticFilesConfig


class OperationsConfig(AppConfig):
    name = "gameserver.operations"
    default = True


class StaticFilesConfig(DjangoStaticFilesConfig):
    """Of the API browser's files, only Swagger UI's one bundle is used."""

    default = False
    ignore_patterns = [*DjangoStaticFilesConfig.ignore_patterns, "*.map", "redoc", "*-es-bundle*"]
