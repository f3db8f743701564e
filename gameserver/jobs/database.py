"""Creating and upgrading a site's tables."""

from typing import Any

from django.apps import apps
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.migrations import RunPython
from django.db.migrations.executor import MigrationExecutor


def prepare_database() -> None:
    """Create the tables of a new site, so that a command can be the first thing that is run.

    An existing database is left alone: upgrading it is the business of `up` and `migrate`.
    """
    if is_new():
        migrate()


def is_new(alias: str = DEFAULT_DB_ALIAS) -> bool:
    return not connections[alias].introspection.table_names()


def migrate(alias: str = DEFAULT_DB_ALIAS) -> None:
    if is_new(alias):
        _create_tables(alias)
    call_command("migrate", database=alias, verbosity=0)


def _create_tables(alias: str) -> None:
    """Straight from the models, since going through every migration takes ten times as long.

    Of the migrations, only our own `RunPython` steps run, unless they are marked `elidable`.
    tests/jobs/test_database.py holds the two ways to the same result.
    """
    executor = MigrationExecutor(connections[alias])
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    record: Any = executor.recorder.Migration
    with connections[alias].schema_editor() as editor:  # One transaction.
        for model in [record, *apps.get_models()]:
            if model._meta.can_migrate(alias):
                editor.create_model(model)
        while editor.deferred_sql:  # PostgreSQL cannot add a key to a table with new rows.
            editor.execute(editor.deferred_sql.pop(0), None)
        for migration, _ in plan:
            record.objects.using(alias).create(app=migration.app_label, name=migration.name)
            is_ours = migration.__module__.startswith("gameserver.")
            for step in migration.operations if is_ours else []:
                if isinstance(step, RunPython) and not step.elidable:
                    step.code(apps, editor)  # type: ignore[arg-type]
