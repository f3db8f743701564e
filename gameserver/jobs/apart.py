"""Pixel work in a child process.

A crash or a hang there cannot take a worker down, players' requests do not wait on its share of
the interpreter, and its memory goes back to the system when it has been idle for a while.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import Any, TypeVar

from loky import ProcessPoolExecutor

T = TypeVar("T")

_IDLE_SECONDS = 20
_NICENESS = 10  # Players' requests go first.
_children = threading.local()


class Crashed(Exception):
    """The child died or ran out of time."""


def run_apart(function: Callable[..., T], *args: Any, seconds: float) -> T:
    """Return `function(*args)`, or raise what it raised. The child has no Django."""
    if not hasattr(_children, "executor"):
        _children.executor = ProcessPoolExecutor(
            max_workers=1, timeout=_IDLE_SECONDS, initializer=os.nice, initargs=(_NICENESS,)
        )
    try:
        result: T = _children.executor.submit(function, *args).result(timeout=seconds)
    except (BrokenExecutor, TimeoutError) as error:
        _children.executor.shutdown(wait=False, kill_workers=True)
        del _children.executor
        timed_out = isinstance(error, TimeoutError)
        raise Crashed(f"took over {seconds:g} s" if timed_out else "crashed") from error
    return result
