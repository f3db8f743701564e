from gameserver.jobs.owed import SITE, owed_task, wake
from gameserver.projects import erasing, reading


@owed_task(
    "projects.read",
    queue="vision",
    owed=lambda: [SITE] if reading.waiting_uploads().exists() else [],
    sweep_seconds=10,
)
def read(_: int) -> None:
    """For the whole site, so that projects never take more than one worker from the slides."""
    reading.read_some()
    if reading.waiting_uploads().exists():
        wake("projects.read")


@owed_task(
    "projects.erase",
    queue="vision",
    owed=lambda: [SITE] if erasing.to_erase().exists() else [],
    sweep_seconds=10,
)
def erase(_: int) -> None:
    if project := erasing.to_erase().first():
        erasing.erase_some(project)
        wake("projects.erase")
