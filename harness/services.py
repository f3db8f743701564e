"""Private PostgreSQL, Redis and S3 servers on loopback, which a test may stop, freeze or kill."""

import json
import os
import secrets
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

import boto3
import psutil
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

T = TypeVar("T")


class Missing(Exception):
    """A program is not installed."""


def find_program(name: str) -> str:
    program = shutil.which(name)
    if not program:
        raise Missing(f"needs {name} on PATH")
    return program


def free_port() -> int:
    """Below the range of outgoing connections, one of which could take a stopped server's port."""
    while True:
        port = 10_000 + secrets.randbelow(22_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def wait_for(condition: Callable[[], T], what: str, seconds: float = 120, pause: float = 0.1) -> T:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up after {seconds:g} s waiting for {what}.")
        time.sleep(pause)
    return value


def make_certificate(folder: Path) -> tuple[Path, Path]:
    """A certificate for `localhost` that is its own authority, and its key."""
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost"
    extension = ["-addext", "subjectAltName=DNS:localhost"]
    command = [find_program("openssl"), *request.split(), *extension]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem", folder / "key.pem"


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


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
                self._command,
                env=self._env,
                cwd=self.log.parent,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def pid(self) -> int:
        return self._popen.pid

    @property
    def is_running(self) -> bool:
        return self._popen.poll() is None

    def require_running(self) -> None:
        if not self.is_running:
            raise RuntimeError(f"{self._command} ended:\n{self.log.read_text()[-3000:]}")

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def family(self) -> list[psutil.Process]:
        parent = psutil.Process(self.pid)
        return [parent, *parent.children(recursive=True)]

    def wait(self, seconds: float = 120) -> int:
        """Its exit status."""
        return self._popen.wait(seconds)

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        self.wait()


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
    def __init__(self, *, tls: bool = False) -> None:
        program = find_program("redis-server")
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        options = ["--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        if tls:
            self.url = f"rediss://localhost:{self.port}/0"
            self.certificate, key = make_certificate(self._folder)
            options += ["--port", "0", "--tls-port", str(self.port), "--tls-auth-clients", "no"]
            options += ["--tls-cert-file", str(self.certificate), "--tls-key-file", str(key)]
        self.process = Process([program, *options], self._folder / "log")
        wait_for(lambda: is_listening(self.port), "Redis")

    def start(self) -> None:
        self.process.start()
        wait_for(lambda: is_listening(self.port), "Redis")

    def stop(self) -> None:
        self.process.kill()


class Bucket(_Server):
    """A bucket on SeaweedFS, with its telemetry off. `variables` are a site's settings for it.

    It may hold a write up until it is about 20 seconds old.
    """

    _NAME = "originals"

    def __init__(self) -> None:
        program = find_program("weed")
        super().__init__()
        endpoint, secret = f"http://127.0.0.1:{self.port}", secrets.token_hex(16)
        self.variables = {
            "S3_URL": f"{endpoint}/{self._NAME}",
            "AWS_ACCESS_KEY_ID": "ringhunt",
            "AWS_SECRET_ACCESS_KEY": secret,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self._client = boto3.client(
            "s3",
            endpoint_url=endpoint,
            aws_access_key_id="ringhunt",
            aws_secret_access_key=secret,
            region_name="us-east-1",
            config=Config(retries={"max_attempts": 0}, proxies={}),
        )
        credentials = [{"accessKey": "ringhunt", "secretKey": secret}]
        identity = {"name": "ringhunt", "credentials": credentials, "actions": ["Admin"]}
        (self._folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        parts = ("master", "volume", "filer")
        options = [
            *("-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *("-master.raftHashicorp", "-master.electionTimeout=500ms"),  # For a quick start.
            *("-master.volumeSizeLimitMB=100", "-volume.max=30"),
            *("-s3", "-s3.config=s3.json", f"-s3.port={self.port}", "-s3.port.iceberg=0"),
            *(f"-{part}.port={free_port()}" for part in parts),
            *(f"-{part}.port.grpc={free_port()}" for part in (*parts, "s3")),
            *(f"-{part}.localSocket={self._folder / part}.sock" for part in ("filer", "s3")),
        ]
        self._process = Process([program, "server", *options], self._folder / "log")
        try:
            wait_for(self._takes_a_write, "the bucket")
        except BaseException:
            self.stop()
            raise

    def names(self) -> set[str]:
        pages = self._client.get_paginator("list_objects_v2").paginate(Bucket=self._NAME)
        return {each["Key"] for page in pages for each in page.get("Contents", [])}

    def set_writable(self, is_writable: bool) -> None:
        if is_writable:
            self._client.delete_bucket_policy(Bucket=self._NAME)
        else:
            refusal = {
                "Effect": "Deny",
                "Principal": "*",
                "Action": ["s3:PutObject", "s3:DeleteObject"],
                "Resource": f"arn:aws:s3:::{self._NAME}/*",
            }
            policy = json.dumps({"Version": "2012-10-17", "Statement": [refusal]})
            self._client.put_bucket_policy(Bucket=self._NAME, Policy=policy)
        wait_for(lambda: self._takes_a_write() == is_writable, "the bucket's new rights")

    def stop(self) -> None:
        self._process.kill()

    def _takes_a_write(self) -> bool:
        self._process.require_running()
        with suppress(BotoCoreError, ClientError):
            if not self._client.list_buckets()["Buckets"]:
                self._client.create_bucket(Bucket=self._NAME)
            self._client.put_object(Bucket=self._NAME, Key="probe", Body=b"probe")
            self._client.delete_object(Bucket=self._NAME, Key="probe")
            return True
        return False


class Postgres(_Server):
    def __init__(self) -> None:
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
        program = shutil.which("pg_ctl") or (debian and debian[-1])
        if not program:
            raise Missing("needs PostgreSQL's pg_ctl")
        super().__init__()
        self._pg_ctl: list[str | Path] = [program]
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(self._folder, "nobody")
            # Popen's `user` would fork in full, which deadlocks OpenBLAS if a thread is using it.
            self._pg_ctl[:0] = [find_program("setpriv"), "--reuid=nobody"]
        self.url = f"postgres://ringhunt@127.0.0.1:{self.port}/postgres"
        self._control("initdb", "-o", "--username=ringhunt --auth=trust --encoding=UTF8 --no-sync")
        self.start()

    def start(self) -> None:
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder}"
        self._control("start", "-l", self._folder / "log", "-o", options)

    def stop(self) -> None:
        """As abruptly as a crash: the next start recovers from the log."""
        if (self._folder / "data" / "postmaster.pid").exists():
            self._control("stop", "--mode", "immediate")

    def _control(self, *arguments: str | Path) -> None:
        command = [*self._pg_ctl, "--silent", "-D", self._folder / "data", *arguments]
        subprocess.run(command, check=True, cwd=self._folder)
