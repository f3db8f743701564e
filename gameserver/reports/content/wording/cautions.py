"""What a result lacks, and whether to review on."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from gameserver.reports.content import films
from gameserver.reports.content.findings import Caveat, Findings
from gameserver.reports.content.results import Outcome, Result, Source
from gameserver.reports.content.wording.numbers import count, counts
from gameserver.reports.content.wording.outcome import origin
from gameserver.reports.review.suspects import Advice
from gameserver.slides.models import Film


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
    values = counts(result) | {"failed": count(basis.failed_files)}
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
        % counts(tallied),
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
        ) % counts(result)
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
    return sentence % counts(result)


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
    return sentence % (counts(result) | {"needed": count(needed)})
