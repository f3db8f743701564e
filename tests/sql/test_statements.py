import uuid

import pytest
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from gameserver.game.models import Frame, Mode
from gameserver.sql import statements
from gameserver.sql.statements import Select, Statement
from tests.factories import make_player, make_user

pytestmark = pytest.mark.django_db
NAMED = "SELECT id FROM accounts_user WHERE id IN :among AND username = :name"


def test_parameters_stay_values():
    named = Statement(f"{NAMED} FOR NO KEY UPDATE SKIP LOCKED")
    ana, odd = make_user("ana"), make_user("' OR '%s' = :name")
    both = {ana.pk, odd.pk}

    assert named(name="ana", among=both) == [(ana.pk,)]
    assert named(name=odd.username, among=both) == [(odd.pk,)]
    assert named(name="ana", among=[odd.pk]) == named(name="ana", among=[]) == []


def test_a_statement_outlasts_a_failure_and_a_new_connection(transactional_db):
    rename = Statement("UPDATE accounts_user SET username = :name WHERE id = :id RETURNING id")
    bo = make_user("bo")
    make_user("ana")
    for _ in range(2):
        with pytest.raises(IntegrityError), transaction.atomic():
            rename(id=bo.pk, name=None)
        assert rename(id=bo.pk, name="cy") == [(bo.pk,)]
    connection.close()
    assert rename(id=bo.pk, name="di") == [(bo.pk,)]


@pytest.mark.parametrize(("slow_seconds", "plans"), [(60, 1), (0, 2)])
def test_only_a_slow_statement_is_planned_again_and_no_setting_changes(
    monkeypatch, slow_seconds, plans
):
    monkeypatch.setattr(statements, "_SLOW_SECONDS", slow_seconds)
    monkeypatch.setattr(statements, "_NEW_SECONDS", 0)
    named, ana = Statement(NAMED), make_user("ana")
    with CaptureQueriesContext(connection) as queries:
        assert [named(name="ana", among=[ana.pk]) for _ in range(4)] == [[(ana.pk,)]] * 4

    if connection.vendor == "postgresql":
        assert sum("PREPARE" in query["sql"] for query in queries) == plans
        assert Statement("SELECT name FROM pg_settings WHERE source = 'session'")() in (
            [],
            [("TimeZone",)],
        )


def test_rows_are_read_as_the_orm_would():
    find = Select(Frame, "WHERE key = :key AND dealt_at = :at")
    frame = Frame.objects.create(
        player_id=make_player().pk,
        mode=Mode.PLAY,
        layout=[[1, 0, None, 7]],
        dealt_at=timezone.now(),
        result={"good": True},
        holds_cells=True,
    )
    elsewhere = frame.dealt_at.astimezone(timezone.get_fixed_timezone(330))

    with CaptureQueriesContext(connection) as queries:
        (read,) = find(key=frame.key, at=elsewhere)
        for field in Frame._meta.concrete_fields:
            assert getattr(read, field.attname) == getattr(frame, field.attname)
    assert len(queries) == 1
    assert read.holds_cells is True
    assert find(key=uuid.uuid4(), at=elsewhere) == []


def test_statements_sent_together_run_in_order_and_none_is_left_behind():
    ana = make_user("ana")
    rename = Statement("UPDATE accounts_user SET username = :name WHERE id = :id")
    promote = Statement("UPDATE accounts_user SET is_expert = true WHERE username = :name")

    with CaptureQueriesContext(connection) as queries, statements.together():
        rename(id=ana.pk, name="bo")
        assert Statement(NAMED)(name="bo", among=[ana.pk]) == [(ana.pk,)]
        promote(name="bo")

    ana.refresh_from_db()
    assert ana.is_expert
    assert len(queries) == (2 if connection.vendor == "postgresql" else 3)
