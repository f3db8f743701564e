from gameserver.operations import backups
from gameserver.operations.management.commands import backup


class Command(backup.Command):
    help = "Fill a new, empty site from a backup, whichever database either of them uses."
    copy = staticmethod(backups.restore)
