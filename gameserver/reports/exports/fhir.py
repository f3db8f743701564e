"""A slide's findings as a FHIR R4 bundle."""

import uuid
from datetime import datetime
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.reports.content import wording
from gameserver.reports.content.findings import Findings
from gameserver.reports.content.results import Outcome, Result
from gameserver.reports.models import Gametocytes, Report
from gameserver.reports.review.standing import Standing
from gameserver.slides.models import Slide

Json = dict[str, Any]

_LOINC = "http://loinc.org"
_SNOMED = "http://snomed.info/sct"
_UCUM = "http://unitsofmeasure.org"
_HL7 = "http://terminology.hl7.org/CodeSystem"
_STANDING = "urn:ringhunt:report-standing"

_PRESENCE = (_LOINC, "51587-4", "Plasmodium present in blood, by light microscopy")
_PARASITEMIA = (_LOINC, "53556-7", "Percent parasitemia")
_INCONCLUSIVE = (_SNOMED, "419984006", "Inconclusive")
_OUTCOMES: dict[str, tuple[str, str, str]] = {
    Outcome.DETECTED: (_SNOMED, "260373001", "Detected"),
    Outcome.SUSPECTED: (_SNOMED, "720735008", "Presumptive positive"),
    Outcome.NONE_SEEN: (_SNOMED, "260415000", "Not detected"),
    Outcome.INCONCLUSIVE: _INCONCLUSIVE,
    Outcome.TOO_FEW: _INCONCLUSIVE,
}


def bundle_of(slide: Slide, findings: Findings, report: Report | None, standing: Standing) -> Json:
    """A collection led by the DiagnosticReport. Without a signed report it is preliminary."""
    builder = _Builder(slide, findings, report, standing)
    return {
        "resourceType": "Bundle",
        "type": "collection",
        "timestamp": timezone.now().isoformat(),
        "entry": [
            {"fullUrl": builder.address(name), "resource": _pruned(resource)}
            for name, resource in builder.resources().items()
        ],
    }


class _Builder:
    def __init__(
        self, slide: Slide, findings: Findings, report: Report | None, standing: Standing
    ) -> None:
        self._slide, self._findings, self._report = slide, findings, report
        self._standing = standing

    def address(self, name: str) -> str:
        """The same in every version of a slide's report, so that an amendment replaces it."""
        seed = f"{self._slide.pk} {self._slide.created_at.timestamp()} {name}"
        return uuid.uuid5(uuid.NAMESPACE_URL, seed).urn

    def resources(self) -> dict[str, Json]:
        specimen, observations = self._findings.specimen, self._observations()
        resources = {"report": self._diagnostic_report(list(observations)), **observations}
        resources["specimen"] = {
            "resourceType": "Specimen",
            "accessionIdentifier": {"value": specimen.accession},
            "type": {"text": ", ".join(filter(None, [_("Thin blood film"), specimen.stain]))},
            "subject": self._subject(),
            "receivedTime": _time(specimen.received_at),
            "collection": {"collectedDateTime": _time(specimen.collected_at)},
        }
        resources["clinic"] = {"resourceType": "Organization", "name": specimen.clinic}
        if specimen.patient_reference:
            identifier = {"value": specimen.patient_reference, "assigner": self._link("clinic")}
            resources[self._patient] = {"resourceType": "Patient", "identifier": [identifier]}
        if self._report:
            name = [{"text": self._report.signer}]
            resources[self._signer] = {"resourceType": "Practitioner", "name": name}
        return resources

    @property
    def _patient(self) -> str:
        return f"patient {self._findings.specimen.patient_reference}"

    @property
    def _signer(self) -> str:
        return f"signer {self._report.signed_by_id}" if self._report else ""

    def _link(self, name: str) -> Json:
        return {"reference": self.address(name)}

    def _subject(self) -> Json | None:
        return self._link(self._patient) if self._findings.specimen.patient_reference else None

    def _shared(self) -> Json:
        report, state = self._report, self._standing.state
        tag = {"system": _STANDING, "code": state.value, "display": str(state.label)}
        return {
            "meta": None if self._standing.is_current else {"tag": [tag]},
            "status": report.status if report else "preliminary",
            "subject": self._subject(),
            "effectiveDateTime": _time(self._findings.specimen.collected_at),
            "issued": _time(report.signed_at if report else timezone.now()),
            "performer": [self._link("clinic")],
        }

    def _diagnostic_report(self, observations: list[str]) -> Json:
        return {
            "resourceType": "DiagnosticReport",
            "identifier": [{"system": "urn:ietf:rfc:3986", "value": self.address("report")}],
            **self._shared(),
            "category": [{"coding": [{"system": f"{_HL7}/v2-0074", "code": "LAB"}]}],
            "code": _concept(_PRESENCE),
            "resultsInterpreter": [self._link(self._signer)] if self._report else None,
            "specimen": [self._link("specimen")],
            "result": [self._link(name) for name in observations],
            "conclusion": self._conclusion(),
            "conclusionCode": [_outcome(self._findings.result)],
        }

    def _conclusion(self) -> str:
        result, report = self._findings.result, self._report
        sentences = [
            f"{wording.headline(result)}.",
            wording.statement(result),
            wording.parasitemia(result),
            wording.screening(self._findings),
            wording.severity(result),
            wording.guidance(result),
            *wording.caveats(self._findings),
        ]
        if report:
            sentences.append(report.comment)
            if report.reason:
                sentences.append(_("Amended: %(reason)s") % {"reason": report.reason})
        return " ".join(filter(None, [self._standing.notice, *sentences, wording.disclaimer()]))

    def _observations(self) -> dict[str, Json]:
        result, report = self._findings.result, self._report
        values: dict[str, Json] = {}
        if result.outcome != Outcome.PENDING:
            values["presence"] = {
                "code": _concept(_PRESENCE),
                "valueCodeableConcept": _outcome(result),
                "method": {"text": wording.method(self._findings)},
            }
        if result.percent is not None:
            values["parasitemia"] = _parasitemia(result)
        if report and report.species:
            values["species"] = _in_words(_("Species"), ", ".join(report.species_names))
        if report and report.gametocytes != Gametocytes.NOT_ASSESSED:
            values["gametocytes"] = _in_words(_("Gametocytes"), report.get_gametocytes_display())
        category = {"coding": [{"system": f"{_HL7}/observation-category", "code": "laboratory"}]}
        common = {
            "resourceType": "Observation",
            **self._shared(),
            "category": [category],
            "specimen": self._link("specimen"),
        }
        if notice := self._standing.notice:  # An observation is often filed without its report.
            for value in values.values():
                value["note"] = [{"text": notice}, *value.get("note", [])]
        return {name: common | value for name, value in values.items()}


def _parasitemia(result: Result) -> Json:
    bound = {"comparator": ">="} if result.is_minimum else {}
    density = {"value": result.per_ul, "unit": "/µL", "system": _UCUM, "code": "/uL"}
    components: list[Json] = [
        {
            "code": {"text": f"{_('Parasites per µL')}, {wording.red_cells(result)}"},
            "valueQuantity": density | bound,
        }
    ]
    if not result.is_minimum:
        ends = {"low": result.percent_low, "high": result.percent_high}
        interval = {name: _percent(value, result) for name, value in ends.items()}
        components.append({"code": {"text": _("Confidence interval")}, "valueRange": interval})
    return {
        "code": _concept(_PARASITEMIA),
        "valueQuantity": _percent(result.percent, result) | bound,
        "note": [{"text": wording.parasitemia(result)}],
        "component": components,
    }


def _percent(value: float | None, result: Result) -> Json:
    figure = wording.significant(value or 0, 3, wording.severe_limits(result))
    return {"value": float(figure), "unit": "%", "system": _UCUM, "code": "%"}


def _outcome(result: Result) -> Json | None:
    coded = _OUTCOMES.get(result.outcome)
    return _concept(coded) | {"text": wording.headline(result)} if coded else None


def _concept(coded: tuple[str, str, str]) -> Json:
    """Our words go in `text`, since a `display` must be the code system's own."""
    system, code, text = coded
    return {"coding": [{"system": system, "code": code}], "text": text}


def _in_words(name: str, value: str) -> Json:
    return {"code": {"text": name}, "valueCodeableConcept": {"text": value}}


def _time(time: datetime | None) -> str | None:
    return time.isoformat() if time else None


def _pruned(value: Any) -> Any:
    """FHIR forbids null and empty elements."""
    if isinstance(value, dict):
        pruned = {name: _pruned(each) for name, each in value.items()}
        return {name: each for name, each in pruned.items() if each is not None} or None
    if isinstance(value, list):
        return [each for each in map(_pruned, value) if each is not None] or None
    return value
