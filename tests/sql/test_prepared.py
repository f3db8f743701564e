import uuid

import pytest
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from gameserver.accounts.models import User
from gameserver.game.models import Frame, Mode
from gameserver.sql import prepared
from tests.factories import make_player, make_user

pytestmark = pytest.mark.django_db


def test_a_query_is_built_once_and_its_arguments_stay_values():
    builds = []

    @prepared.Prepared
    def named(name, among, is_expert):
        builds.append(name)
        users = User.objects.filter(pk__in=among, username=name, is_expert=is_expert)
        return users.values_list("pk", "is_expert")

    ana, odd = make_user("ana"), make_user("' OR '%s' = '%s", is_expert=True)
    both = {ana.pk, odd.pk}

    assert named("ana", both, False) == [(ana.pk, False)]
    assert named(odd.username, both, True) == [(odd.pk, True)]
    assert named("ana", [odd.pk], False) == named("ana", [], False) == []
    assert len(builds) == 1


def test_a_statement_outlasts_a_failure_and_a_new_connection(transactional_db):
    @prepared.Prepared
    def named(name):
        return User.objects.filter(username=name).values_list("pk")

    ana = make_user("ana")
    with pytest.raises(IntegrityError), transaction.atomic():  # noqa: PT012
        named("ana")
        prepared.insert(User(username="ANA"))
    assert named("ana") == [(ana.pk,)]
    connection.close()
    prepared.insert(bo := User(username="bo"))
    assert named("bo") == [(bo.pk,)]


def test_rows_are_written_and_read_as_the_orm_would():
    @prepared.Prepared
    def with_key(key):
        return Frame.objects.filter(key=key)

    frame = Frame(
        player_id=make_player().pk,
        mode=Mode.PLAY,
        layout=[[1, 0, None, 7]],
        dealt_at=timezone.now(),
    )
    prepared.insert(frame)
    frame.result, frame.holds_cells, frame.number = {"good": True}, True, 5
    prepared.update(frame, "result", "holds_cells")
    frame.number = None

    with CaptureQueriesContext(connection) as queries:
        (read,) = with_key(frame.key.hex)
        for field in Frame._meta.concrete_fields:
            assert getattr(read, field.attname) == getattr(frame, field.attname)
    assert len(queries) == 1
    assert Frame.objects.values_list("key", "result").get() == (frame.key, {"good": True})
    assert with_key(uuid.uuid4().hex) == []
