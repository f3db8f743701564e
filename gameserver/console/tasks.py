from gameserver.console.crowd import assessing
from gameserver.jobs.owed import SITE, owed_task


@owed_task(
    "console.assess",
    queue="vision",  # It fits five calibrations, which fusion should not wait behind.
    owed=lambda: [SITE] if assessing.assessment_is_due() else [],
)
def assess(_: int) -> None:
    if assessing.assessment_is_due():
        assessing.assess()
