"""Whole sites as real processes on loopback: embedded, or docker-compose.yml's very commands."""

import json
import os
import shlex
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import psycopg2
import requests
import yaml

from benchmarks.services import Postgres, Process, Redis, free_port, wait_for

PROJECT = Path(__file__).resolve().parents[1]
_CALL = (
    "import json, sys, django; django.setup();"
    "from django.utils.module_loading import import_string;"
    "print(json.dumps(import_string(sys.argv[1])(*json.loads(sys.argv[2]))))"
)


class Site:
    """A data folder and its settings. Nothing runs until `up` or `compose` is called."""

    def __init__(self, folder: Path, **variables: str) -> None:
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.processes: dict[str, Process] = {}
        (folder / "data").mkdir(parents=True, exist_ok=True)
        self.env = {
            **os.environ,
            **dict.fromkeys(["DATABASE_URL", "REDIS_URL", "S3_URL", "EMAIL_URL"], ""),
            "DJANGO_SETTINGS_MODULE": "gameserver.settings",
            "PYTHONPATH": str(PROJECT),
            "RINGHUNT_DATA": str(folder / "data"),
            "RINGHUNT_URL": "",
            **variables,
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes.values():
            process.kill()

    def manage(self, *arguments: str | Path) -> str:
        """Run a command to its end, and return what it printed."""
        return self._run(PROJECT / "manage.py", *arguments)

    def call(self, function: str, *arguments: Any) -> Any:
        """Call a function, given by its dotted name, in a process of this site."""
        return json.loads(self._run("-c", _CALL, function, json.dumps(arguments)))

    def sql(self, query: str) -> list[Any]:
        with closing(self.connect()) as connection, closing(connection.cursor()) as cursor:
            cursor.execute(query)
            return list(cursor.fetchall())

    def connect(self) -> Any:
        if self.env["DATABASE_URL"]:
            connection = psycopg2.connect(self.env["DATABASE_URL"])
            connection.autocommit = True
            return connection
        return sqlite3.connect(self.folder / "data" / "ringhunt.sqlite3", timeout=30)

    def up(self, *arguments: str | Path) -> None:
        command = [sys.executable, PROJECT / "manage.py", "up", "--port", str(self.port)]
        self._start("web", [*command, *arguments])
        self.wait_until_ready()

    def compose(self) -> None:
        """Start the services of docker-compose.yml that keep running, with only paths changed."""
        services = yaml.safe_load((PROJECT / "docker-compose.yml").read_text())["services"]
        for name, service in services.items():
            if "build" in service and service["restart"] != "no":
                line = service["command"].replace("/tmp/", f"{self.folder}/")
                program, *rest = shlex.split(line.replace("0.0.0.0:8000", f"127.0.0.1:{self.port}"))
                module = "gameserver" if program == "ringhunt" else program
                self._start(name, [sys.executable, "-m", module, *rest])
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        def is_ready() -> bool:
            self.processes["web"].require_running()
            with suppress(requests.RequestException):
                return requests.get(f"{self.url}/readyz", timeout=5).ok
            return False

        wait_for(is_ready, "the site", seconds=300)

    def logs(self) -> str:
        return "".join(process.log.read_text() for process in self.processes.values())

    def _start(self, name: str, command: list[Any]) -> None:
        self.processes[name] = Process(command, self.folder / f"{name}.log", self.env)

    def _run(self, *arguments: str | Path) -> str:
        done = subprocess.run(
            [sys.executable, *arguments], env=self.env, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise RuntimeError(done.stderr[-3000:])
        return done.stdout


@contextmanager
def scaled_site(folder: Path, **variables: str) -> Iterator[tuple[Site, Postgres, Redis]]:
    with (
        Postgres() as postgres,
        Redis() as redis,
        Site(folder, DATABASE_URL=postgres.url, REDIS_URL=redis.url, **variables) as site,
    ):
        yield site, postgres, redis
