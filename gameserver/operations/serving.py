"""The embedded web server's addresses, and what it does before Django sees a request."""

import socket
import threading
from collections.abc import Callable
from typing import Any

import psutil
from waitress.channel import HTTPChannel
from waitress.task import ErrorTask
from waitress.utilities import RequestEntityTooLarge

from gameserver.operations.limits import too_large

_EVERYWHERE = ("0.0.0.0", "::")


class _Refusal(ErrorTask):
    request: Any  # Waitress's stubs mistake it for the error that it holds.

    def execute(self) -> None:
        if not isinstance(self.request.error, RequestEntityTooLarge):
            super().execute()
            return
        answer = too_large()
        self.status = f"{answer.status_code} {answer.reason_phrase}"
        self.response_headers = list(answer.items())
        self.set_close_on_finish()
        self.content_length = len(answer.content)
        self.write(answer.content)


class Channel(HTTPChannel):
    """Waitress stores a whole body before Django sees it, so it has to refuse a large one."""

    error_task_class = _Refusal


def pages_first(application: Callable[..., Any], *, until: threading.Event) -> Callable[..., Any]:
    """Pages can be looked at straight away. Forms and the API wait for the event."""

    def serve(environ: dict[str, Any], start_response: object) -> Any:
        if environ["REQUEST_METHOD"] != "GET" or environ["PATH_INFO"].startswith("/api/"):
            until.wait()
        return application(environ, start_response)

    return serve


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")


def addresses(host: str, port: int) -> list[str]:
    """Where a browser finds a server that listens on `host`; the local network's come first."""
    if host not in _EVERYWHERE:
        return [f"http://{_url_host(host)}:{port}"]
    own = [
        each.address
        for interface in psutil.net_if_addrs().values()
        for each in interface
        if each.family == socket.AF_INET
    ]
    return [f"http://{name}:{port}" for name in sorted(own, key=lambda name: name[:4] == "127.")]


def allowed_host(host: str) -> str:
    """A phone may know the machine by any name. No link is built on it, so it can do no harm."""
    return "*" if host in _EVERYWHERE else _url_host(host)


def _url_host(host: str) -> str:
    return f"[{host}]" if ":" in host else host
