"""All that a report states: the specimen, the result, what it rests on, and the cells to show."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from django.db.models import Count, Q, Sum

from gameserver.accounts.models import User
from gameserver.diagnosis.models import Phase, Reading, Status
from gameserver.game.queries import slide_votes
from gameserver.reports.content.films import white_cells_needed
from gameserver.reports.content.results import Result
from gameserver.reports.review import suspects
from gameserver.slides.models import Film, HiddenCell, Kind, Slide
from gameserver.slides.queries import all_images, fields_of
from gameserver.stored import StoredForm, Values


class Caveat(StrEnum):
    DRAWN_SLIDE = "drawn_slide"
    SIMULATED_VOTES = "simulated_votes"
    STILL_CUTTING = "still_cutting"
    FEW_CELLS = "few_cells"
    UNREVIEWED_SUSPECTS = "unreviewed_suspects"
    UNVALIDATED_MACHINE = "unvalidated_machine"
    DRAWN_CONTROLS = "drawn_controls"
    UNCALIBRATED = "uncalibrated"
    FAILED_FILES = "failed_files"
    DOUBTED_RANKING = "doubted_ranking"
    FEW_FIELDS = "few_fields"
    FEW_WHITE_CELLS = "few_white_cells"
    FEW_CELLS_TALLIED = "few_cells_tallied"
    CROWDED_FILM = "crowded_film"
    LITTLE_BLOOD = "little_blood"
    UNREVIEWED_CANDIDATES = "unreviewed_candidates"
    UNCHECKED_WHITE_CELLS = "unchecked_white_cells"
    WRONG_FILM = "wrong_film"


class MachineRole(StrEnum):
    NONE = "none"
    RANKING = "ranking"
    EVIDENCE = "evidence"


@dataclass(frozen=True)
class Specimen:
    clinic: str
    accession: str
    patient_reference: str
    collected_at: datetime | None
    received_at: datetime
    stain: str
    is_urgent: bool


@dataclass(frozen=True)
class Basis:
    fields: int
    crops: int
    repeats: int
    failed_files: int
    left_out: int
    votes: int
    cells_by_machine: int
    rule: str
    machine_version: int | None
    machine_role: str
    is_calibrated: bool
    caveats: list[str]
    overlapping_cells: int = 0
    reviewers: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ShownCell:
    id: int
    review: bool | None


@dataclass(frozen=True)
class Findings:
    """Signed reports store this, as `FINDINGS`."""

    specimen: Specimen
    result: Result
    basis: Basis
    cells: list[ShownCell]
    candidates: list[ShownCell] = field(default_factory=list)  # Of a thick film.


def _add_densities(values: Values) -> Values:
    """Version 1 stored no count per µL. These are the constants that it printed them from."""
    result = values["result"]
    at_1 = 10_000 * (result["red_cell_count"] or 5.0)
    densities = {
        name.replace("percent", "per_ul"): round(result[name] * at_1)
        for name in ("percent", "percent_low", "percent_high", "upper_percent")
        if result[name] is not None
    }
    added = {"is_first_edition": True, "assumed_red_cell_count": 5.0, **densities}
    return values | {"result": result | added}


def _add_film(values: Values) -> Values:
    """Version 2 knew only a thin film's photographs."""
    return values | {"result": values["result"] | {"film": "thin", "source": "photographs"}}


def _add_stages(values: Values) -> Values:
    """Version 3 knew no stages."""
    return values | {"result": values["result"] | {"stages": None}}


FINDINGS = StoredForm(Findings, _add_densities, _add_film, _add_stages)


def findings_of(reading: Reading, result: Result) -> Findings:
    thick = Reading.objects.filter(slide__part_of=reading.pk, slide__question=Film.THICK).first()
    cells, candidates = (
        [ShownCell(*cell) for cell in suspects.confirmed_then_ranked(each)] if each else []
        for each in (reading, thick)
    )
    if cells and candidates:  # The report keeps to one page.
        cells, candidates = cells[: suspects.PAGE // 2], candidates[: suspects.PAGE // 2]
    basis = _basis(reading, thick, result)
    return Findings(specimen_of(reading.slide), result, basis, cells, candidates)


def specimen_of(slide: Slide) -> Specimen:
    return Specimen(
        clinic=slide.clinic.name,
        accession=slide.accession,
        patient_reference=slide.patient_reference,
        collected_at=slide.collected_at,
        received_at=slide.created_at,
        stain=slide.stain,
        is_urgent=slide.is_urgent,
    )


def _basis(reading: Reading, thick: Reading | None, result: Result) -> Basis:
    is_thin = Q(slide=reading.slide_id)
    files = all_images(reading.slide).aggregate(
        fields=Count("pk", filter=is_thin & Q(kind=Kind.FIELD, is_repeat=False)),
        crops=Count("pk", filter=Q(kind=Kind.CROP, is_repeat=False)),
        repeats=Count("pk", filter=is_thin & Q(is_repeat=True)),
        misfiled=Count("pk", filter=Q(looks_like_other_film=True, problem="")),
        failed_files=Count("pk", filter=~Q(problem="")),
        left_out=Sum("left_out", filter=Q(is_repeat=False), default=0),
    )
    hidden = HiddenCell.objects.filter(image__slide=reading.slide_id, image__is_repeat=False)
    method = reading.method
    caveats = _caveats(reading, result.photographed, files["failed_files"]) + _count_caveats(result)
    caveats += _thick_caveats(thick, result.thick_photographed) if thick else []
    caveats += [Caveat.WRONG_FILM.value] if files.pop("misfiled") else []
    return Basis(
        **files,
        overlapping_cells=hidden.count(),
        reviewers=sorted(set(suspects.reviewers_of(reading).values())),
        votes=reading.votes,
        cells_by_machine=reading.cell_counts.get(Status.MACHINE, 0),
        rule=str(method.rule) if method else "",
        machine_version=method.machine_version if method else None,
        machine_role=machine_role(reading).value,
        is_calibrated=bool(method and method.is_calibrated),
        caveats=list(dict.fromkeys(caveats)),
    )


def machine_role(reading: Reading) -> MachineRole:
    if reading.method is None or reading.method.machine_version is None:
        return MachineRole.NONE
    return MachineRole.EVIDENCE if reading.method.trusts_machine else MachineRole.RANKING


def _caveats(reading: Reading, result: Result, failed_files: int) -> list[str]:
    method, role = reading.method, machine_role(reading)
    found = reading.screening if result.rests_on_screening else None
    # A screening, like a review of every cell, takes no probability from votes or the machine.
    is_inferred = result.cells_reviewed < result.cells and not found
    uses_votes = is_inferred and reading.votes > 0
    uses_probabilities = uses_votes or (is_inferred and role == MachineRole.EVIDENCE)
    applies = {
        Caveat.DRAWN_SLIDE: reading.slide.clinic.is_sample,
        Caveat.SIMULATED_VOTES: uses_votes and _has_simulated_votes(reading),
        Caveat.STILL_CUTTING: reading.phase == Phase.CUTTING,
        Caveat.FEW_CELLS: 0 < (found.tasks if found else result.cells_read) < result.min_cells,
        Caveat.UNREVIEWED_SUSPECTS: suspects.leading(reading)
        or (reading.screening and not reading.screening.is_enough),
        Caveat.DOUBTED_RANKING: found and found.is_doubted,
        Caveat.UNVALIDATED_MACHINE: is_inferred
        and role == MachineRole.RANKING
        and result.cells_read < result.cells,
        Caveat.DRAWN_CONTROLS: uses_votes and method and method.drawn_controls,
        Caveat.UNCALIBRATED: uses_probabilities and method and not method.is_calibrated,
        Caveat.FAILED_FILES: failed_files,
    }
    return [caveat.value for caveat, holds in applies.items() if holds]


def _count_caveats(result: Result) -> list[str]:
    short = [each for each in result.parts if each.is_short]
    applies = {
        Caveat.FEW_FIELDS: any(
            each.is_thick and each.is_tally and not each.is_positive for each in short
        ),
        Caveat.FEW_WHITE_CELLS: any(
            each.is_thick and (each.white_cells or 0) < white_cells_needed(each.infected or 0)
            for each in result.parts
            if each.is_positive
        ),
        Caveat.FEW_CELLS_TALLIED: any(not each.is_thick for each in short),
        Caveat.CROWDED_FILM: any(each.is_crowded for each in result.parts),
    }
    return [caveat.value for caveat, holds in applies.items() if holds]


def _thick_caveats(reading: Reading, finding: Result | None) -> list[str]:
    applies: dict[Caveat, object] = {Caveat.STILL_CUTTING: reading.phase == Phase.CUTTING}
    if finding:
        is_of_all_fields = finding.chance_shown is not None
        uses_votes = reading.votes and is_of_all_fields and not finding.rests_on_screening
        is_cut_short = reading.screening and not reading.screening.is_enough
        applies |= {
            Caveat.SIMULATED_VOTES: uses_votes and _has_simulated_votes(reading),
            Caveat.DRAWN_CONTROLS: uses_votes and reading.method and reading.method.drawn_controls,
            Caveat.LITTLE_BLOOD: not finding.is_positive
            and (finding.white_cells or 0) < white_cells_needed(0),
            Caveat.UNREVIEWED_CANDIDATES: suspects.leading(reading) or is_cut_short,
            Caveat.UNCHECKED_WHITE_CELLS: not fields_of(reading.slide)
            .filter(is_checked=True)
            .exists(),
        }
    return [caveat.value for caveat, holds in applies.items() if holds]


def _has_simulated_votes(reading: Reading) -> bool:
    votes = slide_votes().filter(cell__diagnosis__slide=reading.slide_id)
    return User.objects.filter(is_simulated=True, pk__in=votes.values("player")).exists()
