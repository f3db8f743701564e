from typing import Any

from django.core.management.base import BaseCommand
from tqdm import tqdm

from gameserver.diagnosis.rebuilding import rebuild
from gameserver.jobs.database import prepare_database


class Command(BaseCommand):
    help = (
        "Recompute reliability, points and diagnoses from the stored votes. Reports stay as signed."
    )

    def handle(self, *args: Any, **options: Any) -> None:
        prepare_database()
        counts = rebuild(lambda ids, name: tqdm(ids, desc=name, disable=None))
        self.stdout.write("Rebuilt " + ", ".join(f"{name}: {n:,}" for name, n in counts.items()))
