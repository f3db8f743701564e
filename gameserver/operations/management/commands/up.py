import atexit
import fcntl
import os
import signal
import socket
import sys
import threading
from argparse import ArgumentParser
from contextlib import closing, suppress
from typing import Any, NoReturn

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError
from django.core.wsgi import get_wsgi_application
from django.db import connection
from waitress.server import create_server

from gameserver.jobs.child_process import abandon_children
from gameserver.jobs.embedded import start_workers
from gameserver.operations import serving
from gameserver.simulation.extras import load_extras
from gameserver.simulation.sample import create_sample, lacks_sample

_THREADS = 6
_CONNECTIONS = 900  # A browser keeps several open; the usual limit on open files is 1,024.


class Command(BaseCommand):
    help = "Migrate, then serve the site and run its workers in this one process."
    requires_system_checks = []  # `prepare` runs them, after the quick refusals.

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--host", default="127.0.0.1", metavar="H", help="0.0.0.0 opens it to the network")
        add("--port", type=int, default=8000, metavar="N")
        add("--library", metavar="PATH", help="labelled crops to load first, or `nlm`")

    def handle(self, *args: Any, host: str, port: int, library: str | None, **options: Any) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        _listen(host, port).close()  # A port in use should not cost a first start's wait.
        _claim_data_folder()
        with suppress(KeyboardInterrupt):
            call_command("prepare", library=library, sample_later=True, skip_checks=False)
            self._serve(host, _listen(host, port))
        abandon_children()
        self.stderr.write("Stopped.", style_func=str)
        _leave()

    def _serve(self, host: str, listener: socket.socket) -> None:
        addresses = serving.addresses(host, listener.getsockname()[1])
        settings.SITE_URL = settings.SITE_URL or addresses[0]
        settings.ALLOWED_HOSTS.append(serving.allowed_host(host))
        has_sample = threading.Event()
        server: Any = create_server(
            serving.pages_first(get_wsgi_application(), until=has_sample),
            sockets=[listener],
            threads=_THREADS,
            connection_limit=_CONNECTIONS,
            asyncore_use_poll=True,  # select() fails on a descriptor past 1,023.
            clear_untrusted_proxy_headers=not settings.BEHIND_TLS_PROXY,
            max_request_body_size=settings.MAX_REQUEST_BYTES,
        )
        server.channel_class = serving.Channel
        threading.Thread(target=_finish_starting, args=[has_sample], daemon=True).start()
        addresses = list(dict.fromkeys([settings.SITE_URL, *addresses]))
        self.stdout.write(f"Ringhunt is at {' and '.join(addresses)}")
        self.stdout.flush()
        server.run()


def _finish_starting(has_sample: threading.Event) -> None:
    """Nothing can be uploaded meanwhile, so the sample's simulated players meet no real cell."""
    try:
        if lacks_sample():
            create_sample()
    finally:
        connection.close()
        has_sample.set()
        start_workers()
    with closing(connection):
        load_extras()  # Last, since no newcomer needs them at once.


def _leave() -> NoReturn:
    """Skip Python's teardown, which aborts the process if a thread is inside a C++ library."""
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return serving.listen(host, port)
    except (OSError, OverflowError) as error:
        raise CommandError(
            f"Cannot listen on {host} port {port}: {error}. Choose another with --host or --port."
        ) from error


def _claim_data_folder() -> None:
    """Until the process ends. On SQLite nothing else keeps two sets of workers apart."""
    folder = os.open(settings.DATA_DIR, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise CommandError(f"Ringhunt is already running on {settings.DATA_DIR}.") from None
