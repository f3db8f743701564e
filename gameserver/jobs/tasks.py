from django.db import close_old_connections

from gameserver.jobs import owed
from gameserver.jobs.celery import app


@app.task(name="jobs.sweep")
def sweep() -> None:
    close_old_connections()
    owed.sweep()
