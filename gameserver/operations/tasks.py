from django.core.management import call_command

from gameserver.jobs.owed import chore
from gameserver.operations.backups import remove_working_copies
from gameserver.operations.sent_forms import forget_old_forms
from gameserver.operations.strays import remove_strays
from gameserver.sql import erasing


@chore("operations.tidy", queue="vision", every_seconds=3600)
def tidy(_: int) -> None:
    remove_strays()
    remove_working_copies()
    call_command("clearsessions")
    forget_old_forms()


# Not on the vision queue, where it could wait for minutes behind a training run.
@chore("operations.empty_log", queue="fusion", every_seconds=10)
def empty_log(_: int) -> None:
    erasing.empty_log()
