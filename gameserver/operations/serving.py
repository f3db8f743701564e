"""The embedded web server's addresses."""

import socket

import psutil

_EVERYWHERE = ("0.0.0.0", "::")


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
