"""Running something on a site of its own, so that simulated votes never touch a real one."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import django
from loky import ProcessPoolExecutor

from gameserver.jobs.child_process import end_with

T = TypeVar("T")

_SERVICES = ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "S3_URL", "RINGHUNT_URL")


def run_on_scratch_site(folder: Path, function: Callable[..., T], *args: Any) -> T:
    """Call `function` in a new process, with `folder` as its data folder and no outside service."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    arguments = (str(folder.resolve()), os.getpid())
    with ProcessPoolExecutor(1, initializer=_enter, initargs=arguments) as site:
        result: T = site.submit(function, *args).result()
    return result


def _enter(folder: str, parent: int) -> None:
    end_with(parent)
    os.environ.update(dict.fromkeys(_SERVICES, ""))
    os.environ.update(RINGHUNT_DATA=folder, DJANGO_SETTINGS_MODULE="gameserver.settings")
    django.setup()
