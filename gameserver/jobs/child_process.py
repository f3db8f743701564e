"""Pixel work in a child process.

A crash or a hang there cannot take a worker down, players' requests do not wait on its share of
the interpreter, and its memory goes back to the system when it has been idle for a while.
"""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from loky import ProcessPoolExecutor
from loky.process_executor import ShutdownExecutorError

T = TypeVar("T")

_IDLE_SECONDS = 20
_STARTING_SECONDS = 120
_WATCH_SECONDS = 0.5
_NICENESS = 10  # Players' requests go first.
_children: WeakKeyDictionary[threading.Thread, Any] = WeakKeyDictionary()
_changing_children = threading.Lock()
# Loky replaces a child that training has made large, which is welcome, and calls it a leak.
warnings.filterwarnings("ignore", "A worker was restarted while some jobs", module="loky")


class Crashed(Exception):
    """The child died or ran out of time."""


class CannotStart(OSError):
    """The machine has no room for a child, which says nothing about the work."""


def run_apart(function: Callable[..., T], *args: Any, seconds: float) -> T:
    """Return `function(*args)`, or raise what it raised. The child has no Django.

    Each thread has a child of its own.
    """
    try:
        _require_child()
        return start_apart(function, *args).result(timeout=seconds)
    except (BrokenExecutor, ShutdownExecutorError, TimeoutError) as error:
        _dismiss_child()
        timed_out = isinstance(error, TimeoutError)
        raise Crashed(f"took over {seconds:g} s" if timed_out else "crashed") from error
    except (KeyboardInterrupt, SystemExit):
        _dismiss_child()
        raise


def abandon_children() -> None:
    """Kill every child, so that the process can end without waiting for a training run.

    The lock is never released, so the threads that wait for the children stand still rather than
    report a crash. Their work stays owed.
    """
    _changing_children.acquire()
    for child in list(_children.values()):
        child.shutdown(kill_workers=True)


def _require_child() -> None:
    """Make sure that it answers, so that its death while idle is not blamed on the next work."""
    for _ in range(2):
        try:
            start_apart(os.getpid).result(timeout=_STARTING_SECONDS)
            return
        except (BrokenExecutor, ShutdownExecutorError, OSError) as error:
            _dismiss_child()
            cause = error
    raise CannotStart(f"A child process could not be started: {cause}") from cause


def start_apart(function: Callable[..., T], *args: Any) -> Future[T]:
    """Hand trusted work to this thread's child, without waiting or guarding against a crash."""
    thread = threading.current_thread()
    with _changing_children:
        if thread not in _children:
            _children[thread] = ProcessPoolExecutor(
                1,
                timeout=_IDLE_SECONDS,
                initializer=_settle_in,
                initargs=[os.getpid()],
                env={"OPENBLAS_NUM_THREADS": "1"},  # More only spin between our small products.
            )
        future: Future[T] = _children[thread].submit(function, *args)
    return future


def _dismiss_child() -> None:
    with _changing_children:
        if child := _children.pop(threading.current_thread(), None):
            child.shutdown(wait=False, kill_workers=True)


def end_with(parent: int) -> None:
    """Make this process end with its parent. One that is killed outright cannot tell it to."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, name="parent", daemon=True).start()


def _settle_in(parent: int) -> None:
    end_with(parent)
    os.nice(_NICENESS)
    # Ctrl-C and systemd signal the children too, whose deaths would be blamed on a good file.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
