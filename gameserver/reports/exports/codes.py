"""The codes in a FHIR bundle, each as its system, its code and our words for it."""

from gameserver.reports.content.results import Outcome, Species
from gameserver.slides.models import Film
from gameserver.stages.models import Stage

Code = tuple[str, str, str]

UCUM = "http://unitsofmeasure.org"
STANDING = "urn:ringhunt:report-standing"
_LOINC = "http://loinc.org"
_SNOMED = "http://snomed.info/sct"
_HL7 = "http://terminology.hl7.org/CodeSystem"
_INTERPRETATION = f"{_HL7}/v3-ObservationInterpretation"
_OWN = "urn:ringhunt:observation"  # For what LOINC and SNOMED CT are not known to have.

LABORATORY_REPORT = (f"{_HL7}/v2-0074", "LAB", "Laboratory")
LABORATORY = (f"{_HL7}/observation-category", "laboratory", "Laboratory")
ACCESSION = (f"{_HL7}/v2-0203", "ACSN", "Accession")

PRESENCE = (_LOINC, "51587-4", "Plasmodium present in blood, by light microscopy")
PARASITEMIA = (_LOINC, "53556-7", "Percent parasitemia")
SPECIES = (_LOINC, "32206-5", "Species")
STAGE = (_LOINC, "41451-6", "Gametocytes")
DENSITY = (_OWN, "parasites-per-ul", "Parasites per µL")
STAGES_SEEN = (_OWN, "stages-seen", "Stages set by a reviewer")
STAGE_COUNTS: dict[str, Code] = {name: (_OWN, f"stage-{name}", name) for name in Stage.values}
UNSTAGED = (_OWN, "stage-not-set", "Not staged")
ASEXUAL_PARASITEMIA = (_OWN, "asexual-parasitemia", "Percent parasitemia, asexual forms")
ASEXUAL_DENSITY = (_OWN, "asexual-per-ul", "Asexual parasites per µL")
INTERVAL = (_OWN, "interval-95", "Confidence interval")
ON_FILM: dict[str, Code] = {
    Film.THICK: (_LOINC, "637-9", "Plasmodium on the thick film"),
    Film.THIN: (_OWN, "thin-film", "Plasmodium on the thin film"),
}
METHODS: dict[str, Code] = {
    Film.THICK: (_SNOMED, "117023006", "Thick film"),
    Film.THIN: (_SNOMED, "117024000", "Thin film"),
}

_INCONCLUSIVE = (_SNOMED, "419984006", "Inconclusive")
OUTCOMES: dict[str, Code] = {
    Outcome.DETECTED: (_SNOMED, "260373001", "Detected"),
    Outcome.SUSPECTED: (_SNOMED, "720735008", "Presumptive positive"),
    Outcome.NONE_SEEN: (_SNOMED, "260415000", "Not detected"),
    Outcome.INCONCLUSIVE: _INCONCLUSIVE,
    Outcome.TOO_FEW: _INCONCLUSIVE,
}
ORGANISMS: dict[str, Code] = {
    Species.FALCIPARUM: (_SNOMED, "30020004", Species.FALCIPARUM.label),
    Species.VIVAX: (_SNOMED, "74746009", Species.VIVAX.label),
    Species.OVALE: (_SNOMED, "18508006", Species.OVALE.label),
    Species.MALARIAE: (_SNOMED, "56395006", Species.MALARIAE.label),
    Species.KNOWLESI: (_SNOMED, "49918008", Species.KNOWLESI.label),
}
GAMETOCYTES_SEEN = (_OWN, "gametocytes-seen", "Seen")
GAMETOCYTES_NOT_SEEN = (_OWN, "gametocytes-not-seen", "Not seen")

POSITIVE = (_INTERPRETATION, "POS", "Positive")
NEGATIVE = (_INTERPRETATION, "NEG", "Not detected")
INDETERMINATE = (_INTERPRETATION, "IND", "Indeterminate")
ABNORMAL = (_INTERPRETATION, "A", "Abnormal")
CRITICAL = (_INTERPRETATION, "HH", "At or above the threshold for severe malaria")
