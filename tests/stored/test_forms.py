"""Every stored form against a frozen payload of each of its versions. Never edit a payload."""

import json
import sys
from dataclasses import make_dataclass
from pathlib import Path

import pytest

from gameserver.reports.content import results, wording
from gameserver.reports.content.findings import FINDINGS
from gameserver.stored import StoredForm

PAYLOADS = Path(__file__).with_name("payloads")
FORMS = {
    value.kind.__name__: value
    for name, module in list(sys.modules.items())
    if name.startswith("gameserver.")
    for value in vars(module).values()
    if isinstance(value, StoredForm)
}


def payload(name):
    return json.loads((PAYLOADS / f"{name}.json").read_text())


def test_each_version_of_each_form_has_a_payload():
    versions = {f"{name}.{n + 1}" for name, form in FORMS.items() for n in range(form.version)}
    assert versions == {path.stem for path in PAYLOADS.iterdir()}


@pytest.mark.parametrize("path", sorted(PAYLOADS.iterdir()), ids=lambda path: path.stem)
def test_a_payload_loads_and_the_latest_is_what_we_write(path):
    name, version = path.stem.split(".")
    form, stored = FORMS[name], payload(path.stem)

    written = json.loads(json.dumps(form.dump(form.load(stored))))

    assert stored == payload(path.stem)
    assert form.load(written) == form.load(stored)
    if int(version) == form.version:
        assert written == stored | {"version": form.version}


def test_a_renamed_field_needs_an_upgrade_and_never_takes_its_default():
    renamed, old = make_dataclass("Renamed", [("hits", int, 0)]), {"found": 3}

    assert StoredForm(renamed, lambda values: {"hits": values["found"]}).load(old).hits == 3
    with pytest.raises(ExceptionGroup) as raised:
        StoredForm(renamed).load(old)
    assert raised.group_contains(Exception, match="found")


def test_a_row_from_a_later_release_is_refused():
    with pytest.raises(ValueError, match="later release"):
        FINDINGS.load(payload("Findings.2") | {"version": FINDINGS.version + 1})


@pytest.mark.parametrize("version", [1, 2])
def test_a_signed_count_per_ul_does_not_follow_todays_constant(version, monkeypatch):
    monkeypatch.setattr(results, "ASSUMED_RED_CELL_COUNT", 4.0)

    result = FINDINGS.load(payload(f"Findings.{version}")).result

    assert (result.per_ul, result.per_ul_low, result.per_ul_high) == (1428571, 418249, 2904722)
    assert wording.red_cells(result) == "assuming 5 million red cells/µL"
    assert result.is_first_edition == (version == 1)
