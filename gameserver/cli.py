"""The entry point behind `manage.py` and `ringhunt`."""

import io
import os
import sys

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import OperationalError

# These leave the site alone, so they work in a read-only directory and create nothing.
_WITHOUT_DATA_FOLDER = {"fuse", "error_rate", "simulate", "help", "version", "--version"}
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # The shell's statuses for these two signals.


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "gameserver.settings")
    if isinstance(sys.stdout, io.TextIOWrapper):  # Printed tables are UTF-8 in any locale.
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    try:
        folder = settings.DATA_DIR
    except (ImproperlyConfigured, ValueError) as error:
        sys.exit(f"The settings are wrong. {error}")
    if _uses_the_site(sys.argv[1:]):
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            sys.exit(f"Cannot use {folder} as the data folder (RINGHUNT_DATA): {error.strerror}.")
    try:
        execute_from_command_line(sys.argv)
    except OperationalError as error:
        if "--traceback" in sys.argv:
            raise
        sys.exit(f"The database cannot be used: {str(error).strip()}")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:  # As with `| head`. An ordinary exit would try to write the rest.
        os._exit(_PIPE_CLOSED)


def _uses_the_site(arguments: list[str]) -> bool:
    asks_for_help = not arguments or "--help" in arguments or "-h" in arguments
    return not asks_for_help and arguments[0] not in _WITHOUT_DATA_FOLDER
