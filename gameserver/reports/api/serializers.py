"""What the clinic's endpoints answer. Each lists its fields, so that nothing leaks by default."""

from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.serializers import (
    BooleanField,
    CharField,
    ChoiceField,
    DateTimeField,
    FloatField,
    IntegerField,
    ListField,
    Serializer,
    SerializerMethodField,
)

from gameserver.diagnosis.models import Diagnosis, Ending, Phase, Status
from gameserver.game.models import Answer
from gameserver.reports.content import wording
from gameserver.reports.content.findings import Caveat, Findings, MachineRole
from gameserver.reports.content.results import Outcome, Result, Severity, Source, Species
from gameserver.reports.models import Gametocytes, Report, Tally
from gameserver.reports.review import reviewing, suspects, tallying
from gameserver.reports.review.standing import State
from gameserver.reports.specimens.mix_ups import Sign, mix_ups_of
from gameserver.reports.summaries.worklist import Entry
from gameserver.slides.models import Film, Kind, RapidTest, ReportState, Sex
from gameserver.stages.models import Stage


def _values(options: Any) -> list[str]:
    return [option.value for option in options]


class FindingSerializer(Serializer):
    film = ChoiceField(Film.choices)
    source = ChoiceField(Source.choices)  # type: ignore[assignment]
    outcome = ChoiceField(Outcome.choices)
    parasites = IntegerField(source="confirmed", help_text="On a thin film, infected cells.")
    estimated_parasites = IntegerField(source="infected", allow_null=True)
    white_cells = IntegerField(allow_null=True)
    red_cells = IntegerField(source="cells")
    fields_read = IntegerField(source="fields", allow_null=True)
    gametocytes = IntegerField(allow_null=True, help_text="Null if they were not counted.")
    percent = FloatField(allow_null=True)
    percent_low = FloatField(allow_null=True)
    percent_high = FloatField(allow_null=True)
    upper_percent = FloatField(allow_null=True)
    per_ul = IntegerField(allow_null=True)
    per_ul_low = IntegerField(allow_null=True)
    per_ul_high = IntegerField(allow_null=True)
    upper_per_ul = IntegerField(allow_null=True)
    is_minimum = BooleanField()
    severity = ChoiceField(Severity.values, allow_null=True)


class TallySerializer(serializers.ModelSerializer):
    author = CharField(source="author_name")

    class Meta:
        model = Tally
        fields = ["id", "film", *tallying.NUMBERS, "author", "created_at"]


class StagesSerializer(Serializer):
    """Only people's stages are counted. The percents and densities are of asexual forms."""

    rings = IntegerField()
    trophozoites = IntegerField()
    schizonts = IntegerField()
    gametocytes = IntegerField()
    asexual = IntegerField(help_text="Rings, trophozoites and schizonts.")
    unstaged = IntegerField(help_text="Confirmed cells that have no stage.")
    unconfirmed = IntegerField(help_text="Infected cells that are estimated, and not confirmed.")
    percent = FloatField(allow_null=True, help_text="Null if any is unstaged, or for a minimum.")
    percent_low = FloatField(help_text="As if all without a stage were gametocytes.")
    percent_high = FloatField(allow_null=True, help_text="As if none were. Null for a minimum.")
    per_ul = IntegerField(allow_null=True)
    per_ul_low = IntegerField()
    per_ul_high = IntegerField(allow_null=True)


class ResultSerializer(Serializer):
    """Its cells and percents are a thin film's. Its counts per µL are those of `film`."""

    outcome = ChoiceField(Outcome.choices, help_text="Only a person's reading gives `detected`.")
    headline = SerializerMethodField()
    film = ChoiceField(Film.choices, help_text="The one that gives the outcome and `per_ul`.")
    films = FindingSerializer(many=True, help_text="Each film's own finding, that one first.")
    cells = IntegerField(help_text="Red cells on the slide, without the rejected ones.")
    cells_read = IntegerField(help_text="By players, a reviewer or a validated machine.")
    cells_screened = IntegerField(allow_null=True, help_text="Scored by the machine.")
    cells_seen = IntegerField(allow_null=True, help_text="Looked at by a player or a reviewer.")
    cells_checked = IntegerField(
        allow_null=True,
        help_text="Reviewed in the machine's order. Null unless the figures rest on those.",
    )
    cells_sampled = IntegerField(allow_null=True, help_text="Of those, from further down.")
    chance_shown = FloatField(allow_null=True, help_text="That a given parasite was among those.")
    cells_reviewed = IntegerField()
    cells_rejected = IntegerField(help_text="Flagged by players as bad crops or not red cells.")
    confirmed = IntegerField(help_text="Infected cells that a reviewer confirmed.")
    infected = IntegerField(allow_null=True, help_text="The estimated number of infected cells.")
    percent = FloatField(allow_null=True, help_text="Parasitemia, if detected or suspected.")
    percent_low = FloatField(allow_null=True, help_text="The 95% interval.")
    percent_high = FloatField(allow_null=True)
    per_ul = IntegerField(allow_null=True)
    per_ul_low = IntegerField(allow_null=True)
    per_ul_high = IntegerField(allow_null=True)
    is_minimum = BooleanField(help_text="Too little is read for a count: it is at least this.")
    upper_percent = FloatField(allow_null=True, help_text="Otherwise, the one-sided 95% bound.")
    upper_per_ul = IntegerField(allow_null=True)
    red_cell_count = FloatField(
        allow_null=True, help_text="Millions per µL. If null, 5 is assumed."
    )
    white_cell_count = FloatField(
        allow_null=True, help_text="Thousands per µL. If null, 8 is assumed."
    )
    severity = ChoiceField(
        Severity.values,
        allow_null=True,
        help_text="`above` is at or above the threshold: `severe_percent` for falciparum or an "
        'unnamed species, 100,000/µL for knowlesi, none for the others. Null is not "mild".',
    )
    severe_percent = FloatField()
    min_cells = IntegerField()
    stages = StagesSerializer(
        source="photographed.stages",
        allow_null=True,
        help_text="Of the thin film's photographs. Null until a parasite is staged.",
    )

    def get_headline(self, result: Result) -> str:
        return wording.headline(result)


class BasisSerializer(Serializer):
    field_images = IntegerField(source="fields")
    crop_images = IntegerField(source="crops")
    repeated_images = IntegerField(source="repeats", help_text="They add no cells.")
    overlapping_cells = IntegerField(help_text="Seen again where fields overlap, and counted once.")
    failed_files = IntegerField()
    left_out = IntegerField(help_text="Objects in the fields that are not whole red cells.")
    votes = IntegerField()
    cells_by_machine = IntegerField(help_text="Settled by the machine alone.")
    rule = CharField(allow_blank=True)
    machine_version = IntegerField(allow_null=True)
    machine_role = ChoiceField(_values(MachineRole))
    is_calibrated = BooleanField()
    reviewers = ListField(child=CharField(), help_text="The people whose reviews stand.")


class CaveatSerializer(Serializer):
    code = ChoiceField(_values(Caveat))
    text = CharField()


@extend_schema_field(CaveatSerializer(many=True))
class CaveatsField(serializers.Field):
    def to_representation(self, value: Findings) -> list[dict[str, str]]:
        pairs = zip(value.basis.caveats, wording.caveats(value), strict=True)
        return [{"code": code, "text": text} for code, text in pairs]


class ScreeningField(CharField):
    def __init__(self) -> None:
        meaning = "What figures that rest on screening were made from and assume. Else empty."
        super().__init__(source="findings", allow_blank=True, help_text=meaning)

    def to_representation(self, value: Any) -> str:
        return wording.screening(value)


class SlideSummarySerializer(Serializer):
    """Takes a worklist entry."""

    id = IntegerField(source="slide.pk")
    clinic = IntegerField(source="slide.clinic_id")
    is_sample = BooleanField(source="slide.clinic.is_sample", help_text="Its cells are drawn.")
    accession = CharField(source="slide.accession")
    patient_reference = CharField(source="slide.patient_reference", allow_blank=True)
    collected_at = DateTimeField(source="slide.collected_at", allow_null=True)
    is_urgent = BooleanField(source="slide.is_urgent")
    red_cell_count = FloatField(source="slide.red_cell_count", allow_null=True)
    white_cell_count = FloatField(source="slide.white_cell_count", allow_null=True)
    stain = CharField(source="slide.stain", allow_blank=True)
    notes = CharField(source="slide.notes", allow_blank=True)
    age = FloatField(source="slide.age", allow_null=True, help_text="In years.")
    sex = ChoiceField(Sex.choices, source="slide.sex", allow_blank=True)
    is_pregnant = BooleanField(source="slide.is_pregnant", allow_null=True)
    place = CharField(source="slide.place", allow_blank=True, help_text="The ward or village.")
    rapid_test = ChoiceField(RapidTest.choices, source="slide.rapid_test", allow_blank=True)
    created_at = DateTimeField(source="slide.created_at")
    phase = ChoiceField(Phase.choices)
    ending = ChoiceField(Ending.choices, source="main_reading.ending", allow_blank=True)
    is_provisional = BooleanField(help_text="The result may still move: it is not finished.")
    is_stuck = BooleanField(help_text="Its processing failed, and waits for an admin.")
    progress = FloatField(help_text="From 0 to 1.")
    votes = IntegerField()
    cells_waiting = IntegerField()
    wait_seconds = SerializerMethodField(help_text="Null unless people are reading it now.")
    reads_until = DateTimeField(source="main_reading.reads_until", allow_null=True)
    failed_files = IntegerField()
    result = ResultSerializer(help_text="As things stand. A signed report has its own.")
    report_state = SerializerMethodField(help_text="`signed` includes an outdated report.")
    report_standing = ChoiceField(
        State.values, source="standing.state", allow_null=True, help_text="Of the latest report."
    )
    version = CharField(help_text="To send back with a correction or a signature.")
    report_version = IntegerField(source="report.version", allow_null=True)

    @extend_schema_field(ChoiceField(["unsigned", "signed", "contradicted"]))
    def get_report_state(self, entry: Entry) -> str:
        """Clients written for these three values must not take a fourth for "unsigned"."""
        state = entry.report_state
        return (ReportState.SIGNED if state == ReportState.OUTDATED else state).value

    def get_wait_seconds(self, entry: Entry) -> int | None:
        return None if entry.wait is None else round(entry.wait.total_seconds())


class ProblemSerializer(Serializer):
    file = CharField(source="name")
    problem = CharField()


class WarningSerializer(Serializer):
    code = ChoiceField(_values(Sign))
    text = CharField()
    slides = ListField(child=IntegerField(), help_text="Up to five others that it concerns.")
    images = ListField(child=IntegerField(), help_text="This slide's images that it concerns.")


class SlideSerializer(SlideSummarySerializer):
    """Takes an overview."""

    basis = BasisSerializer(source="findings.basis")
    screening = ScreeningField()
    caveats = CaveatsField(source="findings")
    advice = ChoiceField(_values(suspects.Advice), help_text="Whether to review more cells.")
    problems = ProblemSerializer(many=True, help_text="The first 100 files that gave no cells.")
    warnings = SerializerMethodField(help_text="Signs that the slide was entered wrongly.")

    @extend_schema_field(WarningSerializer(many=True))
    def get_warnings(self, entry: Entry) -> Any:
        return WarningSerializer(mix_ups_of(entry.slide), many=True).data


class ReviewedSlideSerializer(SlideSerializer):
    cell_versions = SerializerMethodField(help_text="Of the cells just reviewed, by their ids.")

    def get_cell_versions(self, _: Entry) -> dict[str, str]:
        facts = (reviewing.review_fact(*each) for each in self.context["labels"].items())
        return {fact.name: fact.version for fact in facts}


class ReceiptSerializer(Serializer):
    file = CharField(source="name")
    status = ChoiceField(["accepted", "repeated", "skipped", "refused"])
    problem = CharField(allow_blank=True)


class ReceiptsSerializer(Serializer):
    files = ReceiptSerializer(many=True, help_text="In the order sent.")


class NewSlideSerializer(SlideSerializer):
    files = SerializerMethodField()

    @extend_schema_field(ReceiptSerializer(many=True))
    def get_files(self, _: Entry) -> Any:
        return ReceiptSerializer(self.context["receipts"], many=True).data


class CellSerializer(Serializer):
    """Takes a row of `suspects.cells_of`."""

    id = IntegerField(source="cell_id")
    file = CharField(help_text="For an entry of a zip, `ZIP/ENTRY`.")
    image = IntegerField()
    film = ChoiceField(Film.choices)
    is_white_cell = SerializerMethodField(help_text="It is counted as one, on a thick film.")
    x = IntegerField(help_text="In pixels of the upright image.")
    y = IntegerField()
    radius = IntegerField()
    diagnosis = SerializerMethodField()
    probability = SerializerMethodField(help_text="Of being infected. 0 or 1 only if reviewed.")
    status = ChoiceField(Status.choices)
    votes = IntegerField(help_text="Abstentions included.")
    infected_votes = IntegerField()
    healthy_votes = IntegerField()
    machine_score = FloatField(allow_null=True, help_text="A log-likelihood ratio.")
    is_marked = BooleanField(help_text="The cutter missed it, and a reviewer marked it.")
    tile = SerializerMethodField()
    version = SerializerMethodField(help_text="It changes with the cell's review.")
    stage = SerializerMethodField(help_text="Of a confirmed parasite, if a person has set it.")

    @extend_schema_field(ChoiceField(Stage.choices, allow_null=True))
    def get_stage(self, cell: Any) -> str | None:
        stage = Stage.of(cell.stage)
        return stage.value if stage else None

    @extend_schema_field(ChoiceField(["infected", "healthy"], allow_null=True))
    def get_diagnosis(self, cell: Diagnosis) -> str | None:
        return {True: "infected", False: "healthy", None: None}[cell.infected]

    def get_probability(self, cell: Diagnosis) -> float | None:
        return suspects.stated_probability(cell)

    def get_version(self, cell: Any) -> str:
        return reviewing.review_fact(cell.cell_id, cell.review).version

    def get_is_white_cell(self, cell: Any) -> bool:
        return bool(cell.is_white and not cell.review)

    def get_tile(self, cell: Any) -> str:
        return reverse("api-tile", args=[cell.whole_id, cell.cell_id])


class BallotSerializer(Serializer):
    answer = ChoiceField(Answer.choices)
    weight = FloatField(help_text="What it adds to the log-likelihood ratio, before calibration.")
    by_expert = BooleanField()
    is_simulated = BooleanField()


class ExplainedCellSerializer(CellSerializer):
    evidence = FloatField(allow_null=True, help_text="The calibrated log-likelihood ratio.")
    ballots = SerializerMethodField()

    @extend_schema_field(BallotSerializer(many=True))
    def get_ballots(self, cell: Diagnosis) -> Any:
        return BallotSerializer(suspects.ballots_of(cell), many=True).data


class ImageSerializer(Serializer):
    id = IntegerField()
    file = CharField(source="name")
    film = ChoiceField(Film.choices)
    looks_like_other_film = BooleanField()
    is_checked = BooleanField(help_text="A reviewer has been over the whole thick field.")
    kind = ChoiceField([Kind.CROP.value, Kind.FIELD.value], allow_blank=True)
    problem = CharField(allow_blank=True, help_text="Why it gave no cells.")
    is_repeat = BooleanField(help_text="Other images already count its cells.")
    overlaps = SerializerMethodField(help_text="The slide's images that share cells with it.")
    width = IntegerField()
    height = IntegerField()
    cells = IntegerField(source="cell_count")
    overlapping_cells = IntegerField(source="hidden_count", help_text="Counted in those instead.")
    left_out = IntegerField()
    picture = SerializerMethodField(help_text="Of a field, or of what may be cut again.")

    def get_overlaps(self, image: Any) -> list[int]:
        return [other.pk for other in image.overlapped]

    def get_picture(self, image: Any) -> str | None:
        return reverse("api-picture", args=[image.whole_id, image.pk]) if image.picture else None


class SpecimenSerializer(Serializer):
    clinic = CharField()
    accession = CharField()
    patient_reference = CharField(allow_blank=True)
    collected_at = DateTimeField(allow_null=True)
    received_at = DateTimeField()
    stain = CharField(allow_blank=True)
    is_urgent = BooleanField()


class ShownCellSerializer(Serializer):
    id = IntegerField()
    infected = BooleanField(source="review", allow_null=True, help_text="Null if not reviewed.")


class ReportSerializer(Serializer):
    """Needs its slide's worklist `entry` as context."""

    version = IntegerField()
    status = ChoiceField(["final", "amended"], help_text="As it was signed.")
    standing = SerializerMethodField(help_text="Act on a report only while it is `current`.")
    notice = SerializerMethodField(help_text="Why it is not current, in words.")
    signer = CharField()
    signed_at = DateTimeField()
    specimen = SpecimenSerializer(source="findings.specimen")
    result = ResultSerializer(source="findings.result")
    basis = BasisSerializer(source="findings.basis")
    screening = ScreeningField()
    caveats = CaveatsField(source="findings")
    cells = ShownCellSerializer(source="findings.cells", many=True)
    candidates = ShownCellSerializer(source="findings.candidates", many=True)
    species = ListField(child=ChoiceField(Species.choices))
    gametocytes = ChoiceField(Gametocytes.choices)
    comment = CharField(allow_blank=True)
    reason = CharField(allow_blank=True)

    @extend_schema_field(ChoiceField(State.values))
    def get_standing(self, report: Report) -> str:
        return str(self.context["entry"].standing_of(report).state)

    def get_notice(self, report: Report) -> str:
        return str(self.context["entry"].standing_of(report).notice)


class ExportSerializer(Serializer):
    slide = SlideSerializer()
    reports = ReportSerializer(many=True)
    tallies = TallySerializer(many=True)
    cells = CellSerializer(many=True)
