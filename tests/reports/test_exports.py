import csv
import io

import pytest
from fhir.resources.R4B.bundle import Bundle

from gameserver.rest.spreadsheet import as_text
from tests.reports.lab import POSITIVE, api, cells_of, crowd_reads


def rows_of(answer):
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))


def resources(lab, slide, query=""):
    """The bundle's resources by type, once its structure and its references have been checked."""
    bundle = lab.get(slide, f"fhir.json{query}")
    Bundle.model_validate(bundle)
    assert set(references(bundle)) <= {entry["fullUrl"] for entry in bundle["entry"]}
    by_type = {}
    for entry in bundle["entry"]:
        by_type.setdefault(entry["resource"]["resourceType"], []).append(entry["resource"])
    return by_type


def references(value):
    assert value not in (None, "", [], {}), "FHIR forbids empty elements"
    if isinstance(value, dict):
        for name, each in value.items():
            yield from [each] if name == "reference" else references(each)
    elif isinstance(value, list):
        for each in value:
            yield from references(each)


def code(concept):
    (coding,) = concept["coding"]
    return coding["system"], coding["code"]


def test_the_csv_gives_each_cell_with_suspects_first(lab, library):
    slide = lab.slide(4, 10)
    crowd_reads(slide)

    rows = rows_of(lab.colleague.get(api(slide, "cells.csv")))

    assert [row["diagnosis"] for row in rows] == ["infected"] * 4 + ["healthy"] * 10
    assert {int(row["id"]) for row in rows[:4]} == set(cells_of(slide, infected=True))
    assert float(rows[0]["probability"]) > 0.5 > float(rows[-1]["probability"])
    assert rows[0]["votes"] == rows[0]["infected_votes"] != "0"


def test_a_files_name_cannot_become_a_formula(lab):
    slide = lab.slide(0, 1)
    slide.images.update(name='=SUM(1,2) "é"\n.png')

    (row,) = rows_of(lab.owner.get(api(slide, "cells.csv")))

    assert row["file"] == '\'=SUM(1,2) "é"\n.png'


@pytest.mark.parametrize(
    ("value", "written"),
    [("+1", "'+1"), (" @a", "' @a"), ("a;-1", "a;'-1"), ("cell-1", "cell-1"), (-1.5, -1.5)],
)
def test_only_text_that_would_be_run_is_escaped(value, written):
    assert as_text(value) == written


def test_the_json_holds_the_slide_its_reports_and_its_cells(lab):
    slide = lab.signed(2, 120)

    export = lab.get(slide, "export.json")

    assert export["slide"]["result"] == export["reports"][0]["result"]
    assert {cell["id"]: cell["probability"] for cell in export["cells"]} == slide.truth


def test_fhir_of_a_signed_positive_slide(lab):
    slide = lab.slide(2, 98, patient_reference="P-1", collected_at="2024-05-01T08:00Z")
    lab.review(slide)
    lab.sign(slide, species=["falciparum"], gametocytes="seen")

    found = resources(lab, slide)

    presence, count, species, gametocytes, density = found["Observation"]
    assert {each["status"] for each in found["DiagnosticReport"] + found["Observation"]} == {
        "final"
    }
    assert code(presence["code"]) == ("http://loinc.org", "51587-4")
    assert code(presence["valueCodeableConcept"]) == ("http://snomed.info/sct", "260373001")
    assert code(count["code"]) == ("http://loinc.org", "53556-7")
    assert (count["valueQuantity"]["value"], count["valueQuantity"]["code"]) == (2, "%")
    assert count["component"][0]["valueQuantity"]["value"] == 100_000
    assert (density["valueQuantity"]["value"], density["valueQuantity"]["code"]) == (100_000, "/uL")
    assert [code(each["interpretation"][0])[1] for each in (presence, density)] == ["POS", "HH"]
    assert code(species["code"]) == ("http://loinc.org", "32206-5")
    assert code(species["valueCodeableConcept"]) == ("http://snomed.info/sct", "30020004")
    assert code(gametocytes["valueCodeableConcept"])[1] == "gametocytes-seen"
    assert found["Specimen"][0]["accessionIdentifier"]["system"].startswith("urn:uuid:")
    assert all(each["identifier"][0]["system"] for kind in found.values() for each in kind)
    assert found["Patient"][0]["identifier"][0]["value"] == "P-1"
    assert found["Practitioner"][0]["name"] == [{"text": lab.user.username}]


def test_fhir_goes_from_preliminary_to_final_to_amended_under_one_identifier(lab):
    slide = lab.slide(0, 20, stain="")
    assert "Observation" not in resources(lab, slide)
    assert resources(lab, slide)["DiagnosticReport"][0]["status"] == "registered"

    def report(query=""):
        return resources(lab, slide, query)["DiagnosticReport"][0]

    lab.review(slide)
    versions = [report()]
    lab.sign(slide)
    versions.append(report())
    lab.review(slide, {min(slide.truth): True})
    lab.sign(slide, reason="A ring was found")
    versions += [report(), report("?version=1")]

    assert [(each["status"], code(each["conclusionCode"][0])[1]) for each in versions] == [
        ("preliminary", "419984006"),
        ("final", "419984006"),
        ("amended", "260373001"),
        ("final", "419984006"),
    ]
    assert len({each["identifier"][0]["value"] for each in versions}) == 1
    assert versions[-1]["conclusion"].startswith("A later version replaces")


def test_fhir_sends_what_an_amendment_withdraws_as_withdrawn(lab):
    slide = lab.glass()
    lab.tally(slide, **POSITIVE)
    lab.sign(slide, species=["falciparum", "vivax"], gametocytes="not_seen")
    first = resources(lab, slide)["Observation"]
    lab.sign(slide, species=["vivax"], reason="Not mixed")
    second = resources(lab, slide)["Observation"]
    lab.tally(slide, fields=100)
    lab.sign(slide, reason="Wrong slide")
    third = resources(lab, slide)["Observation"]

    def withdrawn(observations):
        gone = [each for each in observations if each["status"] == "entered-in-error"]
        assert not any(name.startswith("value") for each in gone for name in each)
        return sorted(code(each["code"])[1] for each in gone)

    def names(observations):
        return {each["identifier"][0]["value"] for each in observations}

    assert names(first) == names(second) == names(third)
    assert (withdrawn(first), withdrawn(second)) == ([], ["32206-5", "41451-6"])
    assert withdrawn(third) == ["32206-5", "32206-5", "41451-6", "parasites-per-ul"]
    assert code(third[0]["method"])[1] == "117023006"
    assert [code(each["code"])[1] for each in third[:2]] == ["51587-4", "637-9"]


def test_fhir_calls_an_unconfirmed_finding_presumptive(lab, library):
    slide = lab.slide(4, 10)
    crowd_reads(slide)

    (report,) = resources(lab, slide)["DiagnosticReport"]

    assert (report["status"], code(report["conclusionCode"][0])[1]) == ("preliminary", "720735008")
