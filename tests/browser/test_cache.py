import pytest

from gameserver.cells.models import Tile
from tests.browser.conftest import LAUNCH
from tests.operations.traces import files_holding
from tests.reports.lab import Lab, api, field_file


@pytest.mark.once
def test_a_browser_keeps_nothing_of_a_slide_on_its_disk(
    browser, live_server, transactional_db, settings, tmp_path
):
    settings.MEDIA_ROOT, profile = tmp_path / "files", tmp_path / "profile"
    lab = Lab()
    slide = lab.upload(field_file(), patient_reference="CANARY")
    session = {"name": "sessionid", "value": lab.owner.cookies["sessionid"].value}
    with browser.browser_type.launch_persistent_context(profile, **LAUNCH) as context:
        context.add_cookies([session | {"url": live_server.url}])
        page = context.new_page()
        page.goto(f"{live_server.url}/slides/{slide.pk}/cells/", wait_until="networkidle")
        for route in ("", "fhir.json", f"cells/{Tile.objects.first().pk}/tile/"):
            assert page.evaluate("async to => (await fetch(to)).ok", api(slide, route))

    assert files_holding(b"/static/css/", profile)  # So the cache is in use, and is searched.
    assert files_holding(b"CANARY", profile) == []
    assert files_holding(bytes(Tile.objects.first().jpeg)[-200:-150], profile) == []
