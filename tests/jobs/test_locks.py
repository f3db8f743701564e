from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from gameserver.jobs.locks import try_lock


def another_worker_gets(name, key):
    def attempt():
        with try_lock(name, key) as locked:
            pass
        connection.close()
        return locked

    with ThreadPoolExecutor(1) as worker:
        return worker.submit(attempt).result()


def test_one_piece_of_work_is_held_by_one_worker_at_a_time(transactional_db):
    with try_lock("cut", 1) as locked:
        assert locked
        assert not another_worker_gets("cut", 1)
        assert not another_worker_gets("cut", 1)
        assert another_worker_gets("cut", 2)
    assert another_worker_gets("cut", 1)
