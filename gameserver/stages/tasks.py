from gameserver.jobs.owed import owed_task
from gameserver.stages import proposals, twins


@owed_task("stages.catch_up", queue="fusion", owed=twins.slides_owed, sweep_seconds=30)
def catch_up(slide_id: int) -> None:
    twins.catch_up(slide_id)


@owed_task("stages.propose", queue="vision", owed=proposals.clinics_owed, sweep_seconds=10)
def propose(clinic_id: int) -> None:
    proposals.propose(clinic_id)
