"""How results are put into words, the same on pages, on paper and in exports."""

from collections.abc import Collection
from decimal import Decimal

from django.utils.formats import number_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from gameserver.accounts.models import Rule
from gameserver.diagnosis.models import Status
from gameserver.reports.content import films
from gameserver.reports.content.findings import Caveat, Findings, MachineRole
from gameserver.reports.content.results import Outcome, Result, Severity, Source, Species
from gameserver.reports.review.suspects import Advice
from gameserver.slides.models import Film


def count(number: int) -> str:
    return number_format(number, force_grouping=True)


def significant(number: float, digits: int = 2, apart_from: Collection[float] = ()) -> Decimal:
    """Rounded to `digits` figures, or to as many more as keep it on its side of each limit."""
    figure = Decimal(f"{number:.{digits - 1}e}") if number else Decimal()
    if any((float(figure) >= limit) != (number >= limit) for limit in apart_from):
        return significant(number, digits + 1, apart_from)
    return figure


def rounded(number: float, apart_from: Collection[float] = ()) -> str:
    """To two significant figures, which is all that a count of cells supports."""
    return number_format(f"{significant(number, 2, apart_from):f}", force_grouping=True)


def percent(number: float, apart_from: Collection[float] = ()) -> str:
    return _("%(number)s%%") % {"number": rounded(number, apart_from)}


def severe_limits(result: Result) -> list[float]:
    """The percents that no figure of this result may be rounded across."""
    return [] if result.is_first_edition else [result.severe_percent]


def figures(result: Result) -> dict[str, str]:
    """The result's numbers as printed, by name. 1.96% is not "2.0%" beside a threshold of 2%."""
    densities = [result.severe_knowlesi_per_ul] if Species.KNOWLESI in result.species else []
    if result.is_thick:
        densities.append(_severe_per_ul(result))
    percents = ("percent", "percent_low", "percent_high", "upper_percent")
    shown = {
        name: show(value, limits)
        for show, limits, names in (
            (percent, severe_limits(result), percents),
            (rounded, densities, ("per_ul", "per_ul_low", "per_ul_high", "upper_per_ul")),
        )
        for name in names
        if (value := getattr(result, name)) is not None
    }
    if result.is_thick and result.is_tally and result.per_ul is not None:
        shown["per_ul"] = count(result.per_ul)  # The microscopist can check it by hand.
    return shown


def _severe_per_ul(result: Result) -> int:
    return round(result.severe_percent * result.per_ul_at_1)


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


def probability(chance: float) -> str:
    """Never 0% or 100%: only a person's review is taken as certain."""
    if 0.01 <= chance <= 0.99:
        return _("%(number)s%%") % {"number": round(100 * chance)}
    return _("%(number)s%%") % {"number": "<1" if chance < 0.01 else ">99"}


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
        return sentence % _counts(result) if sentence else result.label
    if result.rests_on_screening and not result.is_positive:
        if result.outcome == Outcome.NONE_SEEN:
            return _("No parasites seen in %(cells)s cells screened") % _counts(result)
        if result.cells < result.min_cells:
            return _("Too few cells: no parasites seen in %(cells)s screened") % _counts(result)
        return _("Too few cells checked: no parasites seen in %(seen)s") % _counts(result)
    if result.outcome == Outcome.NONE_SEEN:
        return _("No parasites seen in %(cells)s cells") % {"cells": count(result.cells_read)}
    if result.outcome == Outcome.TOO_FEW and result.cells_reviewed == result.cells_read:
        seen = {"cells": count(result.cells_read)}
        return _("Too few cells read: no parasites seen in %(cells)s") % seen
    return result.label


def _counts(result: Result) -> dict[str, str]:
    counts = {
        "confirmed": result.confirmed,
        "infected": result.infected or 0,
        "cells": result.cells,
        "read": result.cells_read,
        "seen": result.cells_read if result.cells_seen is None else result.cells_seen,
        "needed": result.min_cells,
        "white": result.white_cells or 0,
        "fields": result.fields or 0,
    }
    return {name: count(number) for name, number in counts.items()}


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
    return sentence % _counts(result)


def finding(part: Result, *, is_named: bool) -> str:
    """All that is said of one film, in a paragraph."""
    name = f"{origin(part)}: {headline(part)}." if is_named else ""
    return " ".join(filter(None, [name, statement(part), parasitemia(part), severity(part)]))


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
    return sentence % _counts(result)


def screening(findings: Findings) -> str:
    """What a result that rests on screening was made from, and what it assumes."""
    sentences = [_screening_of(each, findings) for each in findings.result.films]
    return " ".join(filter(None, sentences))


def _screening_of(result: Result, findings: Findings) -> str:
    if result.cells_checked is None:
        return ""
    sampled = result.cells_sampled or 0
    values = {
        "cells": count(result.cells or result.cells_screened or 0),
        "who": ", ".join(result.readers if result.is_thick else findings.basis.reviewers)
        or _("A reviewer"),
        "top": count(result.cells_checked - sampled),
        "sampled": count(sampled),
        "others": count(result.cells_reviewed - result.cells_checked),
        "chance": probability(result.chance_shown or 0),
    }
    sentences = [
        _("The machine ranked %(cells)s spots on the thick film. %(who)s checked the top %(top)s.")
        if result.is_thick
        else _(
            "The machine screened %(cells)s red cells. %(who)s checked the %(top)s most suspect."
        ),
        sampled and _("A sample of %(sampled)s more was checked from further down the ranking."),
        result.cells_reviewed > result.cells_checked
        and _("Cells reviewed out of turn, which count only for themselves: %(others)s."),
        _(
            "The figures assume that the machine ranks parasites on this slide much as it has on "
            "others. A given parasite then had a %(chance)s chance of being checked."
        ),
    ]
    return " ".join(sentence % values for sentence in sentences if sentence)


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
        values["threshold"] += f" ({count(_severe_per_ul(result))}/µL)"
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
    elif result.species:
        on_count = _("The count does not leave out gametocytes.")
    else:
        on_count = _("The count names no species and does not leave out gametocytes.")
    return f"{on_severity} {on_count}"


def status(value: str) -> str:
    """Of a cell. One that every reader called infected may still fall short of "sure"."""
    return _("Needs review") if value == Status.UNSURE else str(Status(value).label)


def caveats(findings: Findings) -> list[str]:
    result, basis = findings.result.photographed, findings.basis
    tallied = findings.result.part(Film.THIN, Source.TALLY) or result
    sentences = {
        Caveat.DRAWN_SLIDE: _("This is the sample clinic: its cells are drawn, not a patient's."),
        Caveat.SIMULATED_VOTES: _("The result rests on the votes of simulated players."),
        Caveat.STILL_CUTTING: _("Some files are not yet cut into cells, and are not counted."),
        Caveat.FEW_CELLS: (
            _("The images hold only %(cells)s of the %(needed)s red cells that a count needs.")
            if result.cells < result.min_cells and result.rests_on_screening
            else _("Only %(read)s of the %(needed)s cells that a count needs were read.")
        ),
        Caveat.DOUBTED_RANKING: _(
            "The machine ranked parasites unusually low, on this slide or on the clinic's earlier "
            "ones. The figures allow for that, but look through the fields yourself."
        ),
        Caveat.UNREVIEWED_SUSPECTS: _("Not all of the most suspect cells have been reviewed."),
        Caveat.UNVALIDATED_MACHINE: _(
            "Unread cells are estimated from the machine's ranking, which is not yet validated "
            "for this clinic."
        ),
        Caveat.DRAWN_CONTROLS: _("Players were weighed on drawn control cells, not real ones."),
        Caveat.UNCALIBRATED: _(
            "Probabilities are uncalibrated: this site has too few control votes."
        ),
        Caveat.FAILED_FILES: ngettext(
            "%(failed)s file could not be used.",
            "%(failed)s files could not be used.",
            basis.failed_files,
        ),
    }
    values = _counts(result) | {"failed": count(basis.failed_files)}
    whose = f"{origin(result)}: " if result.cells and findings.result.parts else ""
    of_cells = {caveat: whose + sentence % values for caveat, sentence in sentences.items()}
    of_counts = {
        Caveat.FEW_FIELDS: _("A thick film needs %(fields)s fields before “no parasites seen”.")
        % {"fields": films.FIELDS_FOR_NONE_SEEN},
        Caveat.FEW_WHITE_CELLS: _(
            "The thick film's count is short: it needs %(usual)s white cells, or %(more)s if there "
            "are fewer than %(few)s parasites."
        )
        % {
            "usual": films.WHITE_CELLS,
            "more": films.WHITE_CELLS_IF_FEW,
            "few": films.FEW_PARASITES,
        },
        Caveat.FEW_CELLS_TALLIED: _(
            "Only %(read)s of the %(needed)s red cells that a count needs were tallied."
        )
        % _counts(tallied),
        Caveat.CROWDED_FILM: _(
            "The thick film is too crowded for an accurate count. The thin film gives a better one."
        ),
        Caveat.LITTLE_BLOOD: _(
            "A thick film's photographs need %(white)s white cells before “no parasites seen”."
        )
        % {"white": films.WHITE_CELLS_IF_FEW},
        Caveat.UNREVIEWED_CANDIDATES: _(
            "Not all of the thick film's most suspect spots have been reviewed."
        ),
        Caveat.UNCHECKED_WHITE_CELLS: _(
            "The machine counted the white cells, and no field has been checked whole."
        ),
        Caveat.WRONG_FILM: _("Some pictures look like the other film, and may be miscounted."),
    }
    return [(of_cells | of_counts)[Caveat(caveat)] for caveat in basis.caveats]


def advice(advised: Advice, result: Result) -> str:
    result = result.photographed
    if result.is_thick:
        return _advice_on_thick_film(advised, result)
    if advised == Advice.CONTINUE and result.rests_on_screening and not result.is_positive:
        return _("No parasite so far, but one could still be among the next cells. Review on.")
    if advised == Advice.CONTINUE and result.outcome == Outcome.TOO_FEW:
        return _(
            "None of the most suspect cells is a parasite, but a result needs %(needed)s cells "
            "read. Wait for the players, review on, or sign with a warning."
        ) % _counts(result)
    sentence = {
        Advice.START: _("Review the most suspect cells before you sign."),
        Advice.CONTINUE: _("More review may still change the result."),
        Advice.ENOUGH: _("Further review is unlikely to change the result."),
        Advice.COMPLETE: _("Every cell has been reviewed."),
    }[advised]
    if advised.is_enough and result.cells < result.min_cells:
        sentence += " " + _(
            "But a count needs %(needed)s cells, and the images hold %(cells)s. "
            "Add images, or sign with a warning."
        )
    return sentence % _counts(result)


def _advice_on_thick_film(advised: Advice, result: Result) -> str:
    sentence = {
        Advice.START: _("Review the most suspect spots before you sign."),
        Advice.CONTINUE: _("More review may still change the result."),
        Advice.ENOUGH: _("Further review is unlikely to change the result."),
        Advice.COMPLETE: _("Every spot has been reviewed."),
    }[advised]
    needed = films.white_cells_needed(result.infected or 0)
    if advised.is_enough and (result.white_cells or 0) < needed:
        sentence += " " + _(
            "But a count needs %(needed)s white cells, and the images hold %(white)s. "
            "Add images, or sign with a warning."
        )
    return sentence % (_counts(result) | {"needed": count(needed)})


def method(findings: Findings) -> str:
    return " ".join(method_of(each, findings) for each in findings.result.films)


def method_of(part: Result, findings: Findings) -> str:
    if part.is_of_cells:
        return _method_of_cells(findings)
    film = _("thick") if part.is_thick else _("thin")
    unnamed = "—" if part.is_tally else _("players")
    if part.is_tally:
        sentence = _(
            "Light microscopy of a %(film)s blood film, counted at the eyepiece by %(who)s."
        )
    else:
        sentence = _("Light microscopy of a %(film)s blood film, from photographs read by %(who)s.")
    return sentence % {"film": film, "who": ", ".join(part.readers) or unnamed}


def _method_of_cells(findings: Findings) -> str:
    basis = findings.basis
    values = {
        "version": basis.machine_version,
        "cleared": count(basis.cells_by_machine),
        "votes": count(basis.votes),
        "rule": dict(Rule.choices).get(basis.rule, basis.rule),
        "reviewed": count(findings.result.photographed.cells_reviewed),
        "who": ", ".join(basis.reviewers),
    }
    machine = {
        MachineRole.NONE: _("No machine took part."),
        MachineRole.RANKING: _("Machine version %(version)s only ranked the cells."),
        MachineRole.EVIDENCE: _(
            "Machine version %(version)s scored the cells, and settled %(cleared)s alone."
        ),
    }
    sentences = [
        _("Light microscopy of a thin blood film, from photographs."),
        machine[MachineRole(basis.machine_role)],
        _("Players' votes: %(votes)s, fused by the rule “%(rule)s”.")
        if basis.votes
        else _("No players voted."),
        _("Cells reviewed by %(who)s: %(reviewed)s.")
        if basis.reviewers
        else _("Cells reviewed by the clinic: %(reviewed)s."),
    ]
    return " ".join(sentence % values for sentence in sentences)


def disclaimer() -> str:
    return _("Ringhunt supports a trained reader's decision. It is not a certified medical device.")


def _plain(number: float) -> str:
    return number_format(f"{number:g}")
