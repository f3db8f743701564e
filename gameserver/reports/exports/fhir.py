"""A slide's findings as a FHIR R4 bundle."""

import uuid
from datetime import datetime
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from gameserver.reports.content import wording
from gameserver.reports.content.findings import Findings
from gameserver.reports.content.results import Outcome
from gameserver.reports.exports import codes
from gameserver.reports.exports.observations import Json, coded_outcome, concept, observations_of
from gameserver.reports.models import Report
from gameserver.reports.review.standing import Standing
from gameserver.slides.models import Slide

_URI = "urn:ietf:rfc:3986"


def bundle_of(slide: Slide, findings: Findings, report: Report | None, standing: Standing) -> Json:
    """A collection led by the DiagnosticReport. Without a signed report it is not final."""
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
        kind = _("Blood, %(films)s") % {"films": wording.films_read(self._findings.result)}
        accession = self._issued("accession", specimen.accession)
        resources["specimen"] = {
            "resourceType": "Specimen",
            "identifier": [self._identifier("specimen")],
            "accessionIdentifier": accession | {"type": concept(codes.ACCESSION)},
            "type": {"text": ", ".join(filter(None, [kind, specimen.stain]))},
            "subject": self._subject(),
            "receivedTime": _time(specimen.received_at),
            "collection": {"collectedDateTime": _time(specimen.collected_at)},
        }
        resources["clinic"] = {
            "resourceType": "Organization",
            "identifier": [{"system": _URI, "value": self._of_clinic("clinic")}],
            "name": specimen.clinic,
        }
        if specimen.patient_reference:
            identifier = self._issued("patient", specimen.patient_reference)
            resources[self._patient] = {"resourceType": "Patient", "identifier": [identifier]}
        if self._report:
            name = [{"text": self._report.signer}]
            resources[self._signer] = {
                "resourceType": "Practitioner",
                "identifier": [self._issued("staff", str(self._report.signed_by_id))],
                "name": name,
            }
        return resources

    @property
    def _patient(self) -> str:
        return f"patient {self._findings.specimen.patient_reference}"

    @property
    def _signer(self) -> str:
        return f"signer {self._report.signed_by_id}" if self._report else ""

    def _identifier(self, name: str) -> Json:
        return {"system": _URI, "value": self.address(name)}

    def _issued(self, kind: str, value: str) -> Json:
        """Another clinic may use the same number, so each has a system of its own for each kind."""
        return {"system": self._of_clinic(kind), "value": value, "assigner": self._link("clinic")}

    def _of_clinic(self, name: str) -> str:
        clinic = self._slide.clinic
        seed = f"clinic {clinic.pk} {clinic.created_at.timestamp()} {name}"
        return uuid.uuid5(uuid.NAMESPACE_URL, seed).urn

    def _link(self, name: str) -> Json:
        return {"reference": self.address(name)}

    def _subject(self) -> Json | None:
        return self._link(self._patient) if self._findings.specimen.patient_reference else None

    def _shared(self) -> Json:
        report, state = self._report, self._standing.state
        tag = {"system": codes.STANDING, "code": state.value, "display": str(state.label)}
        unsigned = (
            "registered" if self._findings.result.outcome == Outcome.PENDING else "preliminary"
        )
        return {
            "meta": None if self._standing.is_current else {"tag": [tag]},
            "status": report.status if report else unsigned,
            "subject": self._subject(),
            "effectiveDateTime": _time(self._findings.specimen.collected_at),
            "issued": _time(report.signed_at if report else timezone.now()),
            "performer": [self._link("clinic")],
        }

    def _diagnostic_report(self, observations: list[str]) -> Json:
        return {
            "resourceType": "DiagnosticReport",
            "identifier": [self._identifier("report")],
            **self._shared(),
            "category": [concept(codes.LABORATORY_REPORT)],
            "code": concept(codes.PRESENCE),
            "resultsInterpreter": [self._link(self._signer)] if self._report else None,
            "specimen": [self._link("specimen")],
            "result": [self._link(name) for name in observations],
            "conclusion": self._conclusion(),
            "conclusionCode": [coded_outcome(self._findings.result)],
        }

    def _conclusion(self) -> str:
        result, report = self._findings.result, self._report
        sentences = [
            f"{wording.headline(result)}.",
            *(wording.finding(each, is_named=bool(result.parts)) for each in result.films),
            wording.screening(self._findings),
            wording.guidance(result),
            *wording.caveats(self._findings),
        ]
        if report:
            sentences.append(report.comment)
            if report.reason:
                sentences.append(_("Amended: %(reason)s") % {"reason": report.reason})
        return " ".join(filter(None, [self._standing.notice, *sentences, wording.disclaimer()]))

    def _observations(self) -> dict[str, Json]:
        stated = observations_of(self._findings, self._report)
        if notice := self._standing.notice:  # An observation is often filed without its report.
            for value in stated.values():
                value["note"] = [{"text": notice}, *value.get("note", [])]
        withdrawn = {name: each for name, each in self._withdrawn().items() if name not in stated}
        common = {
            "resourceType": "Observation",
            **self._shared(),
            "category": [concept(codes.LABORATORY)],
            "specimen": self._link("specimen"),
        }
        return {
            name: common | {"identifier": [self._identifier(name)]} | value
            for name, value in (stated | withdrawn).items()
        }

    def _withdrawn(self) -> dict[str, Json]:
        """What earlier versions stated, without its value. A receiver may have missed a version."""
        version = self._report.version if self._report else 1
        note = [{"text": _("An amendment has withdrawn this observation.")}]
        return {
            name: {"status": "entered-in-error", "code": each["code"], "note": note}
            for earlier in self._slide.reports.filter(version__lt=version).order_by("version")
            for name, each in observations_of(earlier.findings, earlier).items()
        }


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
