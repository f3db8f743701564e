import pytest
from django.core.management import CommandError

from gameserver.accounts.models import AuditEntry, Role, User
from gameserver.cells.models import Cell
from gameserver.jobs.owed import backlog, run_owed
from gameserver.machine import library
from gameserver.machine.models import LibraryFetch
from gameserver.operations.management.commands import prepare
from tests.factories import make_admin
from tests.machine.making import crops, run, zipped
from tests.machine.mirror import mirror_of

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("in_process")]

# One parasite is too few to vet, which spares these tests the training.
FILES = crops(infected=1, healthy=3) | {"Thumbs.db": bytes(600_000)}
ARCHIVE = zipped({f"cell_images/{name}": content for name, content in FILES.items()})


@pytest.fixture
def mirror(monkeypatch):
    with mirror_of(ARCHIVE, monkeypatch) as mirror:
        yield mirror


def test_it_is_downloaded_once(mirror):
    run("load_library", "nlm")
    run("load_library", "nlm")
    assert (Cell.objects.count(), mirror.starts) == (4, [0])


def test_a_broken_download_goes_on_from_where_it_stopped(mirror):
    mirror.faults = ["drop", "drop", "silent", "sign-in"]
    for cause in ("broke off", "sign-in page"):
        with pytest.raises(CommandError, match=cause):
            run("load_library", "nlm")
    run("load_library", "nlm")
    first, second, third, *later = mirror.starts
    assert first < second < third
    assert later == [third, third]
    assert Cell.objects.count() == 4


def test_a_server_that_cannot_resume_sends_it_all_again(mirror):
    mirror.faults = ["drop", "no resume"]
    run("load_library", "nlm")
    assert Cell.objects.count() == 4


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        (["sign-in"], "Wi-Fi network's sign-in page"),
        (["redirect", "forbidden"], "Wi-Fi network's sign-in page"),
        (["511"], "Wi-Fi network's sign-in page"),
        (["gone"], "error 404"),
        (["other"], "other than the published"),
        (["corrupt"], "SHA-256"),
    ],
)
def test_a_failure_is_named_loads_nothing_and_spoils_no_later_attempt(mirror, faults, cause):
    mirror.faults = list(faults)
    with pytest.raises(CommandError, match=cause):
        run("load_library", "nlm")
    assert not Cell.objects.exists()
    run("load_library", "nlm")
    assert Cell.objects.count() == 4


def test_a_site_starts_without_it_and_later_starts_load_it_once(mirror, monkeypatch):
    samples = []
    monkeypatch.setattr(prepare, "create_sample", lambda: samples.append("drawn"))
    monkeypatch.setattr(prepare, "publish_static_files", lambda: None)
    monkeypatch.setattr(prepare, "call_command", lambda *_, **__: None)  # Migrated already.
    mirror.faults = ["sign-in"]
    assert "sign-in page" in run("prepare", "--library", "nlm")[1]
    assert samples == ["drawn"]
    assert User.objects.filter(role=Role.ADMIN).exists()
    assert "sign-in page" in LibraryFetch.current().problem

    run("prepare", "--library", "nlm")
    assert "already loaded" in run("prepare", "--library", "nlm")[1]
    assert (Cell.objects.filter(is_drawn=False).count(), len(mirror.starts), samples) == (
        4,
        2,
        ["drawn"],
    )


def test_an_admin_asks_for_it_sees_a_failure_and_tries_again(mirror, client):
    client.force_login(make_admin())
    assert "Get the real library" in client.get("/console/library/").text
    mirror.faults = ["sign-in"]
    for _double_click in range(2):
        assert "Waiting for a worker" in client.post("/console/library/nlm/", follow=True).text
    assert AuditEntry.objects.filter(action="library.requested").count() == 1
    run_owed("machine.fetch_library")
    page = client.get("/console/library/").text
    assert "sign-in page" in page
    assert "Try again" in page
    assert backlog()["machine.fetch_library"] == 0

    assert client.post("/api/v1/console/library/nlm/").status_code == 202
    run_owed("machine.fetch_library")
    state = client.get("/api/v1/console/library/nlm/").json()
    assert (state["is_owed"], state["problem"], bool(state["loaded_at"])) == (False, "", True)
    assert Cell.objects.count() == 4
    assert client.post("/api/v1/console/library/nlm/").json()["code"] == "already_loaded"


def test_a_fault_of_the_servers_own_is_shown_and_stays_owed(mirror, client, monkeypatch):
    client.force_login(make_admin())
    client.post("/console/library/nlm/")
    monkeypatch.setattr(library, "add_crops", lambda _: 1 / 0)
    run_owed("machine.fetch_library")
    assert "ZeroDivisionError" in client.get("/console/library/").text
    assert backlog()["machine.fetch_library"] == 1
