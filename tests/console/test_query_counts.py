from django.db import connection
from django.test.utils import CaptureQueriesContext

from gameserver.accounts.invitations import invite
from gameserver.accounts.models import ResetRequest
from gameserver.cells.models import Cell, Pool
from gameserver.diagnosis.actions import review_cells
from gameserver.game.fair_play import sanctions
from gameserver.jobs.models import Failure
from gameserver.reports.models import Delivery, Notice
from tests.access_rules import stated
from tests.console.makers import make_model, make_signed
from tests.factories import (
    client_for,
    make_clinic,
    make_clinician,
    make_player,
    make_slide,
    play,
)
from tests.world import make_world


def grow(world):
    """One more of everything that the console lists or exports."""
    admin, first_clinic = world.users["admin"], world.users["colleague"].clinic
    clinic = make_clinic(shares_cells=True)
    clinic.region = clinic.name
    clinic.save()
    slide, expert = make_slide(clinic, 1, 2), make_player(is_expert=True)
    play(world.users["player"], slide.truth)
    play(expert, slide.truth)
    review_cells(admin, slide, slide.truth)
    make_slide(clinic, healthy=1)
    make_signed(clinic, ["detected"])
    make_model(clinic=clinic)
    invite(admin, first_clinic, "new@example.org")
    sanctions.suspend(admin, world.users["player"])
    sanctions.reinstate(admin, world.users["player"])
    ResetRequest.objects.create(user=expert)
    Failure.objects.create(task="slides.cut", key=slide.pk, error="Broken")
    notice = Notice.objects.create(slide=slide, event="result.ready")
    Delivery.objects.create(notice=notice, recipient=make_clinician(first_clinic), error="No mail")
    control = Cell.objects.filter(pool=Pool.CONTROL, question="thin")[0]
    Cell.objects.filter(pk=control.pk).update(pool=Pool.DOUBTFUL)


def measure(client, addresses):
    """The queries and the bytes of each address that can be read."""
    queries, sizes = {}, {}
    for address in addresses:
        with CaptureQueriesContext(connection) as captured:
            response = client.get(address)
            size = len(response.getvalue())
        if response.status_code == 200:
            queries[address], sizes[address] = len(captured), size
    return queries, sizes


def test_every_page_and_export_makes_as_many_queries_for_more_rows(db):
    world = make_world()
    addresses = [address for _, _, address, _ in stated(world) if "/console/" in address]
    client = client_for(world.users["admin"])
    grow(world)
    few, small = measure(client, addresses)
    for _ in range(3):
        grow(world)
    many, large = measure(client, addresses)

    assert many == few
    lists = "players diagnoses machine library surveillance clinics accounts exports audit"
    files = ("votes.csv", "gold.csv", "tiles.zip")
    for address in [
        *(f"/console/{name}/" for name in lists.split()),
        *(f"/api/v1/console/exports/{name}" for name in files),
    ]:
        assert large[address] > small[address], f"{address} showed no more"
