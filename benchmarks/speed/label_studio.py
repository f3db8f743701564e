"""Label Studio Community on SQLite and loopback, from an environment of its own."""

import os
import secrets
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.speed.sites import say
from harness.services import Process, find_program, free_port, is_listening, wait_for
from harness.sites import loopback_session

VERSION = "1.23.2"
_NOTHING_SENT_OUT = {
    "LABEL_STUDIO_COLLECT_ANALYTICS": "false",
    "LABEL_STUDIO_LATEST_VERSION_CHECK": "false",
    "LABEL_STUDIO_SENTRY_DSN": "",
    "LABEL_STUDIO_FRONTEND_SENTRY_DSN": "",
}
_INTERFACE = """<View>
  <Image name="cell" value="$image"/>
  <Choices name="label" toName="cell"><Choice value="healthy"/><Choice value="infected"/></Choices>
</View>"""


def install(environment: Path) -> Path:
    """Returns its program. An environment that already has one is used as it is."""
    program = environment / "bin" / "label-studio"
    if not program.exists():
        say(f"Installing Label Studio {VERSION} in {environment}...")
        uv = find_program("uv")
        subprocess.run([uv, "venv", "-q", "--python", sys.executable, environment], check=True)
        package = f"label-studio=={VERSION}"
        subprocess.run([uv, "pip", "install", "-q", "--python", environment, package], check=True)
    return program


@contextmanager
def label_studio(
    program: Path, folder: Path, tiles: Sequence[bytes]
) -> Iterator[tuple[int, str, int]]:
    """Yields its port, an Authorization header, and a project that has the tiles as tasks."""
    say("Starting Label Studio...")
    folder.mkdir()
    port, token = free_port(), secrets.token_hex(20)
    command = [
        *(str(program), "start", "--no-browser", "--enable-legacy-api-token"),
        *("--internal-host", "127.0.0.1", "--port", str(port), "--data-dir", str(folder)),
        *("--username", "simulated@example.org", "--password", secrets.token_hex(10)),
        *("--user-token", token, "--log-level", "ERROR"),
    ]
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), **_NOTHING_SENT_OUT}
    process = Process(command, folder / "log", env)

    def has_started() -> bool:
        process.require_running()
        return is_listening(port)

    try:
        wait_for(has_started, "Label Studio", seconds=600)
        yield port, f"Token {token}", _make_project(port, f"Token {token}", tiles)
    finally:
        process.kill()


def _make_project(port: int, authorization: str, tiles: Sequence[bytes]) -> int:
    projects = f"http://127.0.0.1:{port}/api/projects/"
    with loopback_session() as session:
        session.headers["Authorization"] = authorization
        created = session.post(projects, json={"title": "Cells", "label_config": _INTERFACE})
        created.raise_for_status()
        project = int(created.json()["id"])
        for start in range(0, len(tiles), 50):
            files = {
                f"{n}.jpg": (f"{n}.jpg", tile)
                for n, tile in enumerate(tiles[start : start + 50], start)
            }
            session.post(f"{projects}{project}/import", files=files).raise_for_status()
    return project
