"""Private PostgreSQL and Redis servers on loopback, which a test may stop, freeze or kill."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

T = TypeVar("T")


class Missing(Exception):
    """A program is not installed."""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for(condition: Callable[[], T], what: str, seconds: float = 120) -> T:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up after {seconds:g} s waiting for {what}.")
        time.sleep(0.1)
    return value


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """A program and its children, which can be signalled together and started again."""

    def __init__(
        self, command: Sequence[str | Path], log: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self._command, self.log, self._env = command, log, env
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self._popen = subprocess.Popen(
                self._command, env=self._env, stdout=log, stderr=log, start_new_session=True
            )

    @property
    def pid(self) -> int:
        return self._popen.pid

    def require_running(self) -> None:
        if self._popen.poll() is not None:
            raise RuntimeError(f"{self._command} ended:\n{self.log.read_text()[-3000:]}")

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        self._popen.wait()


class _Server:
    def __init__(self) -> None:
        self.port = free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="ringhunt-service-"))

    def stop(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self._folder)


class Redis(_Server):
    def __init__(self) -> None:
        program = shutil.which("redis-server")
        if not program:
            raise Missing("needs redis-server on PATH")
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        options = ["--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = Process([program, *options], self._folder / "log")
        wait_for(lambda: is_listening(self.port), "Redis")

    def stop(self) -> None:
        self.process.kill()


class Postgres(_Server):
    def __init__(self) -> None:
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
        program = shutil.which("pg_ctl") or (debian and debian[-1])
        if not program:
            raise Missing("needs PostgreSQL's pg_ctl")
        super().__init__()
        self._program = program
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        if self._user:
            shutil.chown(self._folder, self._user)
        self.url = f"postgres://ringhunt@127.0.0.1:{self.port}/postgres"
        self._control("initdb", "-o", "--username=ringhunt --auth=trust --encoding=UTF8 --no-sync")
        self.start()

    def start(self) -> None:
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder}"
        self._control("start", "-l", self._folder / "log", "-o", options)

    def stop(self) -> None:
        """As abruptly as a crash: the next start recovers from the log."""
        self._control("stop", "--mode", "immediate")

    def _control(self, *arguments: str | Path) -> None:
        command = [self._program, "--silent", "-D", self._folder / "data", *arguments]
        subprocess.run(command, check=True, user=self._user, cwd=self._folder)
