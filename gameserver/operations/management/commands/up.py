import signal
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError
from django.core.wsgi import get_wsgi_application
from waitress.server import create_server

from gameserver.jobs.embedded import start_workers
from gameserver.operations import serving

_THREADS = 6
_CONNECTIONS = 900  # A browser keeps several open; the usual limit on open files is 1,024.


class Command(BaseCommand):
    help = "Migrate, then serve the site and run its workers in this one process."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--host", default="127.0.0.1", metavar="H", help="0.0.0.0 opens it to the network")
        add("--port", type=int, default=8000, metavar="N")
        add("--library", metavar="PATH", help="labelled crops to load first, or `nlm`")

    def handle(self, *args: Any, host: str, port: int, library: str | None, **options: Any) -> None:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        try:
            serving.listen(
                host, port
            ).close()  # A port in use should not cost a first start's wait.
        except (OSError, OverflowError) as error:
            raise CommandError(f"Cannot listen on {host} port {port}: {error}") from error
        call_command("prepare", library=library)

        listener = serving.listen(host, port)
        addresses = serving.addresses(host, listener.getsockname()[1])
        settings.SITE_URL = settings.SITE_URL or addresses[0]
        # Links are built on SITE_URL, so a request's Host header can do no harm.
        settings.ALLOWED_HOSTS.append("*" if host in serving.EVERYWHERE else serving.url_host(host))
        server = create_server(
            get_wsgi_application(),
            sockets=[listener],
            threads=_THREADS,
            connection_limit=_CONNECTIONS,
            clear_untrusted_proxy_headers=not settings.BEHIND_TLS_PROXY,
            max_request_body_size=settings.MAX_REQUEST_BYTES,
        )
        start_workers()
        self.stdout.write(f"Ringhunt is at {' and '.join(addresses)}")
        self.stdout.flush()
        server.run()
