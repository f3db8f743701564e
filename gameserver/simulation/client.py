"""A client of the HTTP API, and a server on loopback for it to call."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import requests
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress.server import create_server

_TIMEOUT_SECONDS = 120


@contextmanager
def serving() -> Iterator[str]:
    """Serve this process's site on a free port until the process ends. Yields its address."""
    Path(settings.STATIC_ROOT).mkdir(exist_ok=True)  # No page is asked for, so it may stay empty.
    server: Any = create_server(get_wsgi_application(), host="127.0.0.1", port=0, threads=1)
    threading.Thread(target=server.run, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.effective_port}"
    finally:
        server.task_dispatcher.shutdown()


class Client:
    def __init__(self, address: str, token: str = "") -> None:
        self._address = address
        self._session = requests.Session()
        self._session.trust_env = False  # A proxy has no business with loopback.
        if token:
            self._session.headers["Authorization"] = f"Bearer {token}"

    def get(self, path: str) -> requests.Response:
        return self._send("GET", path)

    def post(self, path: str, **request: Any) -> Any:
        return self._send("POST", path, **request).json()

    def patch(self, path: str, **request: Any) -> Any:
        return self._send("PATCH", path, **request).json()

    def _send(self, method: str, path: str, **request: Any) -> requests.Response:
        url = self._address + path
        response = self._session.request(method, url, timeout=_TIMEOUT_SECONDS, **request)
        if not response.ok:
            raise requests.HTTPError(f"{method} {path}: {response.text}", response=response)
        return response
