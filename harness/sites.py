"""Whole sites as real processes on loopback: embedded, or docker-compose.yml's very commands."""

import os
import shlex
import sqlite3
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import django
import psycopg2
import requests
import yaml
from django.apps import apps
from django.db import connections
from django.utils.module_loading import import_string
from loky import ProcessPoolExecutor

from harness.services import Postgres, Process, Redis, free_port, wait_for

PROJECT = Path(__file__).resolve().parents[1]
_OUTSIDE_SERVICES = ["DATABASE_URL", "REDIS_URL", "S3_URL", "EMAIL_URL", "RINGHUNT_URL"]


def compose_services() -> dict[str, Any]:
    return dict(yaml.safe_load((PROJECT / "docker-compose.yml").read_text())["services"])


class Site:
    """A data folder and its settings. Nothing runs until `up` or `compose` is called."""

    def __init__(self, folder: Path, **variables: str) -> None:
        self.folder, self.port = folder.resolve(), free_port()
        self.data = self.folder / "data"
        self.url = f"http://127.0.0.1:{self.port}"
        self.program: Sequence[str | Path] = [sys.executable, PROJECT / "manage.py"]
        self.processes: dict[str, Process] = {}
        self.data.mkdir(parents=True, exist_ok=True)
        self.env = {
            **os.environ,
            **dict.fromkeys([*_OUTSIDE_SERVICES, "SECRET_KEY"], ""),
            "DJANGO_SETTINGS_MODULE": "gameserver.settings",
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPATH": str(PROJECT),
            "RINGHUNT_DATA": str(self.data),
            "no_proxy": "*",
            **variables,
        }
        self._inside: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        for process in self.processes.values():
            process.kill()
        if self._inside:
            self._inside.shutdown(kill_workers=failure is not None)

    def manage(self, *arguments: str | Path) -> str:
        """Run a command to its end, and return its output. A failure raises its notices."""
        return self._run([*self.program, *arguments])

    def call(self, function: str, *arguments: Any) -> Any:
        """Call a function, given by its dotted name, in a process that has this site's settings."""
        self._inside = self._inside or ProcessPoolExecutor(1, env=self.env)
        return self._inside.submit(_call, function, *arguments).result()

    def sql(self, query: str) -> list[Any]:
        with closing(self.connect()) as connection, closing(connection.cursor()) as cursor:
            cursor.execute(query)
            return list(cursor.fetchall()) if cursor.description else []

    def connect(self) -> Any:
        if self.env["DATABASE_URL"]:
            connection = psycopg2.connect(self.env["DATABASE_URL"])
            connection.autocommit = True
            return connection
        return sqlite3.connect(self.data / "ringhunt.sqlite3", timeout=30)

    def up(self, *arguments: str | Path) -> None:
        self.start("web", [*self.program, "up", "--port", str(self.port), *arguments])
        self.wait_until_ready()
        with loopback_session() as session:  # The API waits until a first start has its sample.
            session.get(f"{self.url}/api/", timeout=300, allow_redirects=False)

    def compose(self) -> None:
        """Run the commands of docker-compose.yml, with only its paths and its port changed."""
        for name, service in compose_services().items():
            if "build" in service:
                if service["restart"] == "no":
                    self._run(self.command_of(name))
                else:
                    self.start(name, self.command_of(name))
        self.wait_until_ready()

    def command_of(self, service: str) -> list[str | Path]:
        program, *rest = shlex.split(self._moved_here(compose_services()[service]["command"]))
        return [*self.program, *rest] if program == "ringhunt" else [program, *rest]

    def is_healthy(self, service: str) -> bool:
        """By the service's own health check in docker-compose.yml."""
        line = self._moved_here(compose_services()[service]["healthcheck"]["test"])
        with suppress(RuntimeError):
            self._run(["sh", "-c", line.replace("$$", "$")])
            return True
        return False

    def start(self, name: str, command: Sequence[str | Path]) -> None:
        self.processes[name] = Process(command, self.folder / f"{name}.log", self.env)

    def wait_until_ready(self) -> None:
        def is_ready() -> bool:
            self.processes["web"].require_running()
            with suppress(requests.RequestException), loopback_session() as session:
                return session.get(f"{self.url}/readyz", timeout=5).ok
            return False

        wait_for(is_ready, "the site", seconds=300)

    def logs(self) -> str:
        return "".join(each.log.read_text(errors="replace") for each in self.processes.values())

    def _moved_here(self, line: str) -> str:
        line = line.replace("0.0.0.0", "127.0.0.1").replace(":8000", f":{self.port}")
        return line.replace("/tmp/", f"{self.folder}/")

    def _run(self, command: Sequence[str | Path]) -> str:
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise RuntimeError(done.stderr[-3000:])
        return done.stdout


def loopback_session() -> requests.Session:
    session = requests.Session()
    session.trust_env = False  # A proxy has no business with loopback.
    return session


def _call(name: str, *arguments: Any) -> Any:
    if not apps.ready:
        django.setup()
    try:
        return import_string(name)(*arguments)
    finally:
        connections.close_all()  # The database may be restarted before the next call.


@contextmanager
def scaled_site(folder: Path, **variables: str) -> Iterator[tuple[Site, Postgres, Redis]]:
    with (
        Postgres() as postgres,
        Redis() as redis,
        Site(folder, DATABASE_URL=postgres.url, REDIS_URL=redis.url, **variables) as site,
    ):
        yield site, postgres, redis


def call_on_new_site(function: str, *arguments: Any) -> Any:
    with TemporaryDirectory(prefix="ringhunt-") as folder, Site(Path(folder)) as site:
        return site.call(function, *arguments)
