from django.core.management import call_command

from gameserver.jobs.owed import hourly_task
from gameserver.operations.strays import remove_strays


@hourly_task("operations.tidy", queue="vision")
def tidy(_: int) -> None:
    remove_strays()
    call_command("clearsessions")
