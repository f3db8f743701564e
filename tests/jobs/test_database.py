"""A new site's tables are made from the models, and must be as if every migration had run."""

from contextlib import ExitStack

import pytest
from django.core.management import call_command
from django.db import connection

from gameserver.jobs import database
from harness.services import Missing, Postgres
from harness.sites import Site

BY_CHANCE = {"applied", "controls_version"}


def describe(*, by_migrations):
    """Each table's columns, constraints and rows, with the names that Django makes up left out."""
    if by_migrations:
        call_command("migrate", verbosity=0)
    else:
        database.migrate()
    found, ask = {}, connection.introspection
    with connection.cursor() as cursor:
        for table in ask.table_names():
            columns = {
                each.name: (each.type_code, each.display_size, each.null_ok, each.default)
                for each in ask.get_table_description(cursor, table)
            }
            constraints = [
                str(sorted(each.items())) for each in ask.get_constraints(cursor, table).values()
            ]
            compared = map(connection.ops.quote_name, sorted(columns.keys() - BY_CHANCE))
            cursor.execute(f"SELECT {', '.join(compared)} FROM {table}")
            found[table] = columns, sorted(constraints), sorted(map(str, cursor.fetchall()))
    return found


def migrated():
    return describe(by_migrations=True)


def created():
    return describe(by_migrations=False)


@pytest.mark.parametrize("engine", ["SQLite", "PostgreSQL"])
def test_both_ways_give_the_same_tables_and_rows(engine, tmp_path):
    found = []
    for way in ("migrated", "created"):
        with ExitStack() as stack:
            try:
                url = stack.enter_context(Postgres()).url if engine == "PostgreSQL" else ""
            except Missing as missing:
                pytest.skip(str(missing))
            site = stack.enter_context(Site(tmp_path / way, DATABASE_URL=url))
            found.append(site.call(f"{__name__}.{way}"))
    assert len(found[0]["questions_question"][2]) >= 2
    assert found[0].keys() == found[1].keys()
    # Django's migration gives that table, which Ringhunt does not use, a wider id than its model.
    for table in found[0].keys() - {"auth_group_permissions"}:
        assert found[1][table] == found[0][table], table
