import pytest
from django.db import OperationalError
from django.utils import timezone

from gameserver.jobs import owed
from gameserver.jobs.models import Failure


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
