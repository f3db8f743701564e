"""The entry point behind `manage.py` and `ringhunt`."""

import os
import sys

from django.conf import settings
from django.core.management import execute_from_command_line

# These leave the site alone, so they work in a read-only directory and create nothing.
_WITHOUT_DATA_FOLDER = {"fuse", "error_rate", "simulate", "help", "--help", "-h"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "gameserver.settings")
    if sys.argv[1:] and sys.argv[1] not in _WITHOUT_DATA_FOLDER:
        settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    execute_from_command_line(sys.argv)
