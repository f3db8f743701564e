"""How a result was reached, and what it assumes."""

from django.utils.translation import gettext as _

from gameserver.accounts.models import Rule
from gameserver.reports.content.findings import Findings, MachineRole
from gameserver.reports.content.results import Result
from gameserver.reports.content.wording.numbers import count, probability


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
