from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class JobsConfig(AppConfig):
    name = "gameserver.jobs"

    def ready(self) -> None:
        # The web process needs the registry too: it says which queue a task's name belongs to.
        autodiscover_modules("tasks")
