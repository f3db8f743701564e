from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from gameserver.jobs import owed
from gameserver.jobs.locks import try_lock
from gameserver.jobs.models import Failure
from tests.jobs.test_locks import another_worker_gets


@pytest.fixture
def todo(db, monkeypatch):
    """A task that owes the keys of this dict, and raises the value if there is one."""
    monkeypatch.setattr(owed, "_jobs", {})
    pending = {}

    @owed.owed_task("test.task", queue="fusion", owed=lambda: list(pending))
    def task(key):
        if pending.get(key):
            raise pending[key]
        pending.pop(key, None)

    return pending


def try_many_times():
    for _ in range(owed.MAX_ATTEMPTS + 2):
        owed.run_owed()
        Failure.objects.exclude(retry_at=None).update(retry_at=timezone.now())


def test_work_that_keeps_failing_stops_shows_why_and_holds_up_no_other(todo):
    todo.update({1: ValueError("bad row"), 2: None})
    try_many_times()
    failure = Failure.objects.get()
    assert list(todo) == [1]
    assert (failure.attempts, failure.retry_at) == (owed.MAX_ATTEMPTS, None)
    assert failure.error == "ValueError: bad row"

    todo[1] = None
    owed.retry(failure)
    owed.run_owed()
    assert not todo


def test_a_failure_rests_before_it_is_tried_again(todo):
    todo[1] = ValueError()
    owed.run_owed()
    owed.run_owed()
    assert Failure.objects.get().attempts == 1


@pytest.mark.parametrize("outage", [OperationalError("restarting"), OSError("disk full")])
def test_an_outage_however_long_never_stops_the_work(todo, outage):
    todo[1] = outage
    try_many_times()
    todo[1] = None
    owed.run_owed()
    assert not todo
    assert not Failure.objects.exists()


def test_a_failure_is_forgotten_once_its_work_is_no_longer_owed(todo):
    todo[1] = OperationalError()
    owed.run_owed()
    todo.clear()
    try_many_times()
    assert not Failure.objects.exists()


def test_a_missing_row_is_a_failure_only_if_its_work_is_owed(db, monkeypatch):
    monkeypatch.setattr(owed, "_jobs", {})
    register = owed.owed_task("test.task", queue="fusion", owed=lambda: [1])
    register(lambda key: Failure.objects.get(task="absent"))
    owed.receive("test.task", 1)
    owed.receive("test.task", 2)
    assert [each.key for each in Failure.objects.all()] == [1]


@pytest.fixture
def sent(monkeypatch):
    """Each message that reaches the broker, and whether a worker could take its lock just then."""
    messages = []

    def publish(name, key):
        messages.append((name, key, bool(another_worker_gets(name, key))))
        return True

    monkeypatch.setattr(owed, "_jobs", {})
    monkeypatch.setattr(owed, "_chores_due", {})
    monkeypatch.setattr(owed, "_broker_rests_until", 0)
    monkeypatch.setattr(owed, "_publish", publish)
    return messages


def test_a_task_s_wake_of_itself_is_sent_once_its_lock_is_free(transactional_db, sent):
    owed.owed_task("test.task", queue="fusion", owed=list)(lambda key: owed.wake("test.task", key))
    owed.receive("test.task", 7)
    assert sent == [("test.task", 7, True)]


def test_wakes_are_gathered_but_not_a_task_s_wake_of_itself(transactional_db, sent):
    register = owed.owed_in_turns("test.task", owed=lambda: [1], gather_seconds=600)
    register(lambda keys: owed.wake("test.task"))
    owed.wake("test.task")
    owed.wake("test.task")
    assert len(sent) == 1
    owed.receive("test.task")
    assert len(sent) == 2


@pytest.mark.parametrize(("rests_after", "messages"), [(0, 1), (1e-9, 0)])
def test_a_turn_ends_on_time_and_asks_for_another_unless_it_must_rest(
    db, sent, monkeypatch, rests_after, messages
):
    monkeypatch.setattr(owed, "_TURN_SECONDS", 0)
    done = []
    owed.owed_in_turns("test.task", owed=lambda: range(5), together=2, rests_after=rests_after)(
        done.extend
    )
    owed.receive("test.task")
    assert (done, len(sent)) == ([0, 1], messages)


def test_the_sweep_sends_one_message_for_all_that_is_done_in_turns(db, sent):
    owed.owed_in_turns("test.task", owed=lambda: range(500))(print)
    owed.sweep()
    assert len(sent) == 1


def test_a_turn_leaves_out_the_ids_that_another_worker_has(transactional_db, sent):
    done = []
    owed.owed_in_turns("test.task", owed=lambda: [1, 2, 3], together=3)(done.extend)

    def other_worker():
        owed.receive("test.task")
        connection.close()

    with try_lock("test.task", 2), ThreadPoolExecutor(1) as pool:
        pool.submit(other_worker).result()
    assert done == [1, 3]
