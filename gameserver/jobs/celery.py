"""The Celery application: `celery -A gameserver.jobs worker`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "gameserver.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "true")  # They would load every view into a worker.


def create_app() -> Celery:
    created = Celery("ringhunt", set_as_current=False)
    created.config_from_object("django.conf:settings", namespace="CELERY")
    return created


app = create_app()
app.set_default()
