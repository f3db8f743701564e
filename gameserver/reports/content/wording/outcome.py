"""What was found: the headline, the count and what it means for the patient."""

from django.utils.formats import number_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from gameserver.diagnosis.models import Status
from gameserver.reports.content.results import Outcome, Result, Severity, Source, Species
from gameserver.reports.content.wording.numbers import count, counts, figures, severe_per_ul
from gameserver.reports.content.wording.stages import staging
from gameserver.slides.models import Film


def origin(result: Result) -> str:
    """Such as "Thick film, tally"."""
    return f"{Film(result.film).label}, {Source(result.source).label}"


def films_read(result: Result) -> str:
    kinds = {each.film for each in result.films}
    if len(kinds) > 1:
        return _("thick and thin films")
    return _("thick film") if Film.THICK in kinds else _("thin film")


def totals(result: Result) -> str:
    """What was counted for one finding."""
    numbers = {
        _("Parasites") if result.is_thick else _("Infected cells"): result.confirmed,
        _("White cells"): result.white_cells or None,
        _("Red cells"): result.cells or None,
        _("Fields"): result.fields,
        _("Gametocytes"): result.gametocytes,
    }
    return " ".join(f"{name}: {count(n)}." for name, n in numbers.items() if n is not None)


def headline(result: Result) -> str:
    result = result.lead
    if result.gametocytes and not result.confirmed:
        return _("Parasites detected: gametocytes only")
    if result.is_thick:
        of_tally = {
            Outcome.NONE_SEEN: _("No parasites seen in %(fields)s fields"),
            Outcome.TOO_FEW: _("Too few fields read: no parasites seen in %(fields)s"),
        }
        # A photograph may show only part of a field, so its white cells measure the blood read.
        of_photographs = {
            Outcome.NONE_SEEN: _("No parasites seen against %(white)s white cells"),
            Outcome.TOO_FEW: _("Too little read: no parasites seen against %(white)s white cells"),
        }
        sentence = (of_tally if result.is_tally else of_photographs).get(Outcome(result.outcome))
        return sentence % counts(result) if sentence else result.label
    if result.rests_on_screening and not result.is_positive:
        if result.outcome == Outcome.NONE_SEEN:
            return _("No parasites seen in %(cells)s cells screened") % counts(result)
        if result.cells < result.min_cells:
            return _("Too few cells: no parasites seen in %(cells)s screened") % counts(result)
        return _("Too few cells checked: no parasites seen in %(seen)s") % counts(result)
    if result.outcome == Outcome.NONE_SEEN:
        return _("No parasites seen in %(cells)s cells") % {"cells": count(result.cells_read)}
    if result.outcome == Outcome.TOO_FEW and result.cells_reviewed == result.cells_read:
        seen = {"cells": count(result.cells_read)}
        return _("Too few cells read: no parasites seen in %(cells)s") % seen
    return result.label


def statement(result: Result) -> str:
    """The sentence under the headline of one finding."""
    if not result.is_of_cells:
        return _statement_of_count(result)
    sentences = {
        Outcome.DETECTED: ngettext(
            "A reviewer confirmed %(confirmed)s infected cell among %(cells)s red cells.",
            "A reviewer confirmed %(confirmed)s infected cells among %(cells)s red cells.",
            result.confirmed,
        ),
        Outcome.SUSPECTED: _("The reading points to parasites, but no reviewer has confirmed one."),
        Outcome.NONE_SEEN: _("This does not rule malaria out."),
        Outcome.INCONCLUSIVE: _("The reading neither shows parasites nor makes them unlikely."),
        Outcome.TOO_FEW: _(
            "No parasite is confirmed. Cells read: %(seen)s of %(cells)s. "
            "This does not rule malaria out."
        ),
        Outcome.PENDING: _("Red cells found: %(cells)s. No person has read any of them yet."),
    }
    sentence = sentences[Outcome(result.outcome)]
    if result.is_positive and result.percent is None:
        sentence += " " + _("There is no parasitemia figure until people have read the suspects.")
    if result.infected is not None and not result.is_minimum and not result.is_first_edition:
        sentence += " " + _("Estimated infected cells: %(infected)s of %(cells)s.")
    return sentence % counts(result)


def finding(part: Result, *, is_named: bool) -> str:
    """All that is said of one film, in a paragraph."""
    name = f"{origin(part)}: {headline(part)}." if is_named else ""
    sentences = [name, statement(part), parasitemia(part), severity(part), staging(part)]
    return " ".join(filter(None, sentences))


def _statement_of_count(result: Result) -> str:
    if result.outcome == Outcome.PENDING:
        return _("No person has read it yet.")
    if result.outcome == Outcome.SUSPECTED:
        return _("The reading points to parasites, but no reviewer has confirmed one.")
    if not result.is_positive:
        return _("This does not rule malaria out.")
    sentence = totals(result)
    if not (result.white_cells or result.is_tally):
        sentence += " " + _("There is no count per µL until a white cell is marked.")
    if result.infected not in (None, result.confirmed):
        sentence += " " + _("Estimated parasites, with those not confirmed: %(infected)s.")
    return sentence % counts(result)


def parasitemia(result: Result) -> str:
    """The figures in one sentence, for where there is no room for a table."""
    result = result.lead
    values = figures(result)
    if result.is_thick:
        return _density(result) % values
    if result.is_minimum:
        return _("Parasitemia is at least %(percent)s, or %(per_ul)s/µL.") % values
    if result.percent is not None:
        sentence = _(
            "Parasitemia is %(percent)s (95%% interval %(percent_low)s to %(percent_high)s), "
            "or about %(per_ul)s/µL."
        )
    elif result.upper_percent is not None:
        sentence = _(
            "Parasitemia could still be up to %(upper_percent)s, or %(upper_per_ul)s/µL "
            "(one-sided 95%% bound)."
        )
    else:
        return ""
    return sentence % values


def _density(result: Result) -> str:
    if result.is_minimum:
        return _("The count is at least %(per_ul)s/µL.")
    if result.per_ul is not None:
        return _("The count is %(per_ul)s/µL (95%% interval %(per_ul_low)s to %(per_ul_high)s).")
    if result.upper_per_ul is not None:
        return _("The count could still be up to %(upper_per_ul)s/µL (one-sided 95%% bound).")
    return ""


def blood_count(result: Result) -> str:
    """What turned the count into one per µL."""
    if not result.is_thick:
        return red_cells(result)
    values = {"count": count(round(result.white_cells_per_ul))}
    if result.white_cell_count is None:
        return _("assuming %(count)s white cells/µL") % values
    return _("at the patient's %(count)s white cells/µL") % values


def red_cells(result: Result) -> str:
    if result.red_cell_count is None:
        assumed = {"count": round(result.assumed_red_cell_count)}
        return _("assuming %(count)s million red cells/µL") % assumed
    measured = {"count": number_format(round(result.red_cell_count, 2))}
    return _("at the patient's %(count)s million red cells/µL") % measured


def severity(result: Result) -> str:
    if result.severity is None:
        return ""
    is_above = result.severity == Severity.ABOVE
    values = {"threshold": _("%(number)s%%") % {"number": _plain(result.severe_percent)}}
    if result.is_first_edition:
        if is_above:
            return _("Above the %(threshold)s threshold for severe malaria.") % values
        return _("May be above the %(threshold)s threshold for severe malaria.") % values
    thresholds = result.severe_thresholds
    species = min(thresholds, key=thresholds.__getitem__)
    values["species"] = species.label
    if result.is_thick:
        values["threshold"] += f" ({count(severe_per_ul(result))}/µL)"
    if species == Species.KNOWLESI:
        values["threshold"] = _("%(number)s/µL") % {"number": count(result.severe_knowlesi_per_ul)}
    if is_above:
        return _("At or above the %(threshold)s threshold for severe %(species)s malaria.") % values
    return _("May reach the %(threshold)s threshold for severe %(species)s malaria.") % values


def guidance(result: Result) -> str:
    if result.outcome == Outcome.PENDING:
        return ""
    if not result.is_positive:
        thick = {each.outcome for each in result.films if each.is_thick}
        if Outcome.NONE_SEEN in thick:
            return _("Repeat after 12–24 hours, three times in all.")
        if thick:
            return _("Read more of the thick film. Repeat after 12–24 hours, three times in all.")
        return _("Examine a thick film, and repeat after 12–24 hours, three times in all.")
    if result.per_ul is None:
        return ""
    if result.severe_thresholds:
        on_severity = _("A low count does not rule out severe malaria.")
    else:
        on_severity = _(
            "No parasite density defines severe malaria for %(species)s: judge severity clinically."
        ) % {"species": ", ".join(Species(each).label for each in result.species)}
    if result.is_tally:
        on_count = _("The count is of asexual forms.")
    elif result.lead.stages:
        on_count = _("The parasitemia includes gametocytes. Only the asexual one leaves them out.")
        on_count += "" if result.species else " " + _("Neither names a species.")
    elif result.species:
        on_count = _("The count does not leave out gametocytes.")
    else:
        on_count = _("The count names no species and does not leave out gametocytes.")
    return f"{on_severity} {on_count}"


def status(value: str) -> str:
    """Of a cell. One that every reader called infected may still fall short of "sure"."""
    return _("Needs review") if value == Status.UNSURE else str(Status(value).label)


def _plain(number: float) -> str:
    return number_format(f"{number:g}")
