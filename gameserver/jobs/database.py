from django.core.management import call_command
from django.db import connection


def prepare_database() -> None:
    """Create the tables of a new site, so that a command can be the first thing that is run.

    An existing database is left alone: upgrading it is the business of `up` and `migrate`.
    """
    if not connection.introspection.table_names():
        call_command("migrate", verbosity=0)
