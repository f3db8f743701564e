import os
import signal
import subprocess
import sys
import time

import pytest

from gameserver.jobs.child_process import Crashed, run_apart
from harness.services import Process, is_alive, wait_for
from harness.sites import PROJECT

STOPPED_IN_MID_WORK = """
import threading, time
from gameserver.jobs.child_process import abandon_children, run_apart

def work():
    try:
        run_apart(time.time, seconds=60)
        begun.set()
        run_apart(time.sleep, 600, seconds=600)
    finally:
        print("The work was told of a failure.", flush=True)

begun = threading.Event()
threading.Thread(target=work, daemon=True).start()
begun.wait()
time.sleep(0.2)
abandon_children()
time.sleep(0.2)
"""
WAITING = """
import time
from gameserver.jobs.child_process import run_apart

print(run_apart(time.time, seconds=60), flush=True)
run_apart(time.sleep, {}, seconds=600)
time.sleep(600)
"""
ENV = os.environ | {"PYTHONPATH": str(PROJECT)}
ON_A_FULL_DISK = """
import os, resource
from gameserver.jobs.child_process import CannotStart, run_apart

limits = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
try:
    run_apart(os.getpid, seconds=60)
except CannotStart:
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    print(run_apart(abs, -1, seconds=60))
"""


def run(script):
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout, done.stderr


def test_a_child_that_crashes_or_hangs_is_replaced():
    with pytest.raises(Crashed, match="crashed"):
        run_apart(os._exit, 1, seconds=60)
    with pytest.raises(Crashed, match="took over"):
        run_apart(time.sleep, 60, seconds=0.2)
    assert run_apart(os.getpid, seconds=60) != os.getpid()


def test_a_child_killed_while_idle_is_not_blamed_on_the_next_work():
    child = run_apart(os.getpid, seconds=60)
    os.kill(child, signal.SIGKILL)
    assert run_apart(os.getpid, seconds=60) != child


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_signal_to_the_whole_group_does_not_crash_the_work(number):
    assert run_apart(signal.raise_signal, number, seconds=60) is None


def test_a_stop_neither_waits_for_the_work_nor_fails_it():
    assert run(STOPPED_IN_MID_WORK) == (0, "", "")


@pytest.mark.skipif(sys.platform != "linux", reason="needs semaphores that are files")
def test_a_child_that_cannot_start_is_an_outage_and_not_a_crash():
    assert run(ON_A_FULL_DISK)[:2] == (0, "1\n")


@pytest.mark.parametrize("seconds", [0, 600], ids=["idle", "in mid-work"])
def test_no_child_outlives_a_parent_that_is_killed(seconds, tmp_path):
    parent = Process([sys.executable, "-c", WAITING.format(seconds)], tmp_path / "log", ENV)
    try:
        wait_for(parent.log.read_text, "the child to start")
        children = parent.family()[1:]
        assert children
        os.kill(parent.pid, signal.SIGKILL)
        wait_for(lambda: not any(map(is_alive, children)), "the children to end", seconds=15)
    finally:
        parent.kill()
