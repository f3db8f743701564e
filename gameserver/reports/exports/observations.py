"""What each FHIR Observation of a report states."""

from typing import Any

from django.utils.translation import gettext as _

from gameserver.reports.content import wording
from gameserver.reports.content.findings import Findings
from gameserver.reports.content.results import Outcome, Result, Severity, Stages
from gameserver.reports.exports import codes
from gameserver.reports.models import Gametocytes, Report
from gameserver.slides.models import Film

Json = dict[str, Any]

_FIRST_WITH_CODED_SPECIES = 3  # A version of `FINDINGS`.


def observations_of(findings: Findings, report: Report | None) -> dict[str, Json]:
    """By a name that is the same in each version of the report."""
    result, found = findings.result, {}
    read = [each for each in result.films if each.outcome != Outcome.PENDING]
    if read:
        found["presence"] = _presence(codes.PRESENCE, result, wording.method(findings))
    if result.percent is not None:
        found["parasitemia"] = _parasitemia(next(each for each in read if not each.is_thick))
    if report:
        found |= _species(report) | _gametocytes(report)
    if result.per_ul is not None:
        found["density"] = _density(result.lead)
    if stages := result.photographed.stages:
        found["stages"] = _stages_seen(stages)
        if stages.asexual or stages.percent_high is not None:
            found["asexual"] = _asexual(stages, result.photographed)
    for part in read if result.parts else []:
        on_film = _presence(codes.ON_FILM[part.film], part, wording.method_of(part, findings))
        note = " ".join(filter(None, [wording.totals(part), wording.parasitemia(part)]))
        found[f"{part.film} {part.source}"] = on_film | {"note": [{"text": note}]}
    return found


def concept(code: codes.Code, text: str = "") -> Json:
    """Our words go in `text`, since a `display` must be the code system's own."""
    system, value, words = code
    return {"coding": [{"system": system, "code": value}], "text": text or words}


def coded_outcome(result: Result) -> Json | None:
    code = codes.OUTCOMES.get(result.outcome)
    return concept(code, wording.headline(result)) if code else None


def _presence(code: codes.Code, result: Result, method: str) -> Json:
    sure: dict[str, codes.Code] = {
        Outcome.DETECTED: codes.POSITIVE,
        Outcome.NONE_SEEN: codes.NEGATIVE,
    }
    return {
        "code": concept(code),
        "valueCodeableConcept": coded_outcome(result),
        "interpretation": [concept(sure.get(result.outcome, codes.INDETERMINATE))],
        "method": concept(codes.METHODS[result.film], method),
    }


def _count(code: codes.Code, part: Result, quantity: Json, ends: tuple[Json, Json]) -> Json:
    interval = {"code": concept(codes.INTERVAL), "valueRange": {"low": ends[0], "high": ends[1]}}
    flag = codes.CRITICAL if part.severity == Severity.ABOVE else codes.ABNORMAL
    return {
        "code": concept(code),
        "valueQuantity": quantity | _bound(part),
        "interpretation": [concept(flag)],
        "method": concept(codes.METHODS[part.film]),
        "note": [{"text": wording.parasitemia(part)}],
        "component": [] if part.is_minimum else [interval],
    }


def _parasitemia(part: Result) -> Json:
    ends = _percent(part.percent_low, part), _percent(part.percent_high, part)
    observation = _count(codes.PARASITEMIA, part, _percent(part.percent, part), ends)
    per_ul = {"code": _density_code(part), "valueQuantity": _per_ul(part.per_ul) | _bound(part)}
    return observation | {"component": [per_ul, *observation["component"]]}


def _density(part: Result) -> Json:
    ends = _per_ul(part.per_ul_low), _per_ul(part.per_ul_high)
    return _count(codes.DENSITY, part, _per_ul(part.per_ul), ends) | {"code": _density_code(part)}


def _density_code(part: Result) -> Json:
    return concept(codes.DENSITY, f"{_('Parasites per µL')}, {wording.blood_count(part)}")


def _stages_seen(stages: Stages) -> Json:
    counts = {codes.STAGE_COUNTS[stage]: number for stage, number in stages.counts.items()}
    return {
        "code": concept(codes.STAGES_SEEN),
        "valueString": wording.stages_seen(stages),
        "method": concept(codes.METHODS[Film.THIN]),
        "component": [
            {"code": concept(code), "valueInteger": number}
            for code, number in (counts | {codes.UNSTAGED: stages.unstaged}).items()
        ],
    }


def _asexual(stages: Stages, part: Result) -> Json:
    percents = (stages.percent, stages.percent_low, stages.percent_high)
    percent, low, high = (None if each is None else _percent(each, part) for each in percents)
    densities = (stages.per_ul, stages.per_ul_low, stages.per_ul_high)
    per_ul = _value_or_range(*(None if each is None else _per_ul(each) for each in densities))
    interval = {"code": concept(codes.INTERVAL), "valueRange": {"low": low, "high": high}}
    return {
        "code": concept(codes.ASEXUAL_PARASITEMIA),
        **_value_or_range(percent, low, high),
        "method": concept(codes.METHODS[Film.THIN]),
        "note": [{"text": wording.asexual_count(part)}],
        "component": [{"code": concept(codes.ASEXUAL_DENSITY), **per_ul}, percent and interval],
    }


def _value_or_range(value: Json | None, low: Json | None, high: Json | None) -> Json:
    return {"valueQuantity": value} if value else {"valueRange": {"low": low, "high": high}}


def _species(report: Report) -> dict[str, Json]:
    names = [f"species {each}" for each in report.species]
    if names and report.findings_values.get("version", 1) < _FIRST_WITH_CODED_SPECIES:
        names[0] = "species"  # It has been sent under this name, with every species in its text.
    return {
        name: _identified(codes.SPECIES, codes.ORGANISMS[species], codes.POSITIVE)
        for name, species in zip(names, report.species, strict=True)
    }


def _gametocytes(report: Report) -> dict[str, Json]:
    if report.gametocytes == Gametocytes.SEEN:
        return {"gametocytes": _identified(codes.STAGE, codes.GAMETOCYTES_SEEN, codes.POSITIVE)}
    if report.gametocytes == Gametocytes.NOT_SEEN:
        return {"gametocytes": _identified(codes.STAGE, codes.GAMETOCYTES_NOT_SEEN, codes.NEGATIVE)}
    return {}


def _identified(code: codes.Code, value: codes.Code, meaning: codes.Code) -> Json:
    return {
        "code": concept(code),
        "valueCodeableConcept": concept(value),
        "interpretation": [concept(meaning)],
    }


def _bound(part: Result) -> Json:
    return {"comparator": ">="} if part.is_minimum else {}


def _per_ul(value: int | None) -> Json:
    return {"value": value, "unit": "/µL", "system": codes.UCUM, "code": "/uL"}


def _percent(value: float | None, part: Result) -> Json:
    figure = wording.significant(value or 0, 3, wording.severe_limits(part))
    return {"value": float(figure), "unit": "%", "system": codes.UCUM, "code": "%"}
