"""A server on loopback in NLM's place."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from gameserver.machine import nlm

_PAGE = b"<!doctype html><html><h1>Welcome to the guest network</h1></html>"


@contextmanager
def mirror_of(body, monkeypatch):
    """`faults` says how it answers the next requests, and `starts` where each asked to begin."""
    mirror = SimpleNamespace(faults=[], starts=[], may_finish=threading.Event())
    mirror.may_finish.set()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            mirror.starts.append(start)
            fault = mirror.faults.pop(0) if mirror.faults else None
            if fault == "silent":
                return
            status, content = {
                "sign-in": (200, _PAGE),
                "redirect": (302, b""),
                "forbidden": (403, _PAGE),
                "511": (511, b""),
                "gone": (404, _PAGE),
                "other": (200, body + b"more"),
                "corrupt": (200, body[:-1] + b"?"),
                "no resume": (200, body),
            }.get(fault, (206 if start else 200, body[start:]))
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            if status == 206:
                self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
            if status == 302:
                self.send_header("Location", "/login")
            self.end_headers()
            half = len(content) // 2
            self.wfile.write(content[:half])
            if fault != "drop" and mirror.may_finish.wait(20):
                self.wfile.write(content[half:])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(nlm, "URL", f"http://127.0.0.1:{server.server_port}/cell_images.zip")
        monkeypatch.setattr(nlm, "SIZE", len(body))
        monkeypatch.setattr(nlm, "SHA256", hashlib.sha256(body).hexdigest())
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield mirror
        finally:
            mirror.may_finish.set()
            server.shutdown()
            nlm.archive_path().unlink(missing_ok=True)
