import secrets
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand
from django.db import transaction

from gameserver.accounts import audit
from gameserver.accounts.models import Role, User
from gameserver.jobs import database
from gameserver.machine import fetching
from gameserver.machine.models import LibraryFetch
from gameserver.operations.static import publish_static_files
from gameserver.simulation.extras import load_extras
from gameserver.simulation.sample import create_sample, draw_ahead, lacks_sample


class Command(BaseCommand):
    help = "Make the site ready to serve: migrate, and give a new site its library and admin."
    stealth_options = ("sample_later",)  # `up` adds all that is drawn once it is serving.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--library", metavar="PATH", help="labelled crops to load, or `nlm`")

    def handle(self, *args: Any, library: str | None, **options: Any) -> None:
        self._notice(f"Data folder: {settings.DATA_DIR}")
        if not library and database.is_new():
            draw_ahead()
        database.migrate()
        publish_static_files()
        if library == "nlm":
            self._fetch_nlm()
        elif library:
            call_command("load_library", library, stdout=sys.stderr)
        if lacks_sample():
            self._notice("First start: drawing practice cells and a sample clinic...")
        if not options.get("sample_later"):
            if lacks_sample():
                create_sample()
            load_extras()
        # Last, so that a start that fails cannot leave an admin whose password nobody saw.
        if not User.objects.filter(role=Role.ADMIN).exists():
            self._create_admin()

    def _fetch_nlm(self) -> None:
        """A site is of use without it, so a bad connection must not keep the site from starting."""
        if LibraryFetch.current().loaded_at:
            self._notice("NLM's library is already loaded.")
        elif problem := fetching.fetch(progress=True):
            self._notice(problem)
            self._notice("Starting without it. Try again on the console's Library page.")
        else:
            self._notice("NLM's library is loaded.")

    @transaction.atomic
    def _create_admin(self) -> None:
        is_taken = User.objects.filter(nickname_key="admin").exists()
        nickname = f"admin-{secrets.token_hex(2)}" if is_taken else "admin"
        password = secrets.token_hex(10)
        audit.record(None, "admin.created", User.objects.create_superuser(nickname, "", password))
        self.stdout.write(f"Admin nickname: {nickname}\nAdmin password: {password}")
        self.stdout.flush()
        self._notice(
            "The password is shown only this once. If this output goes to a log, change it on "
            "the Account page or with `changepassword`."
        )

    def _notice(self, text: str) -> None:
        self.stderr.write(text, style_func=str)
