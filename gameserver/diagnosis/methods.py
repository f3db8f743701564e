from typing import Any

from django.forms import model_to_dict

from gameserver.accounts.models import Hybrid, SiteSettings
from gameserver.cells.shelves import Shelves
from gameserver.diagnosis.models import Method, Reading
from gameserver.game import crowd
from gameserver.game.queries import current_fit
from gameserver.machine import queries as machine
from gameserver.questions.subjects import subject_of
from gameserver.slides.models import ReportState


def current_method(reading: Reading, site: SiteSettings, *, keep_fit: bool = False) -> Method:
    """How this slide is to be judged now. Marks the reading if its scores are out of date."""
    question = reading.slide.question_id
    fit = reading.method.fit if keep_fit and reading.method else current_fit(question)
    values = _as_signed(reading) or _as_the_site_is(reading, site)
    values["fit"] = fit if fit.pk else crowd.refit(question)
    if reading.method and all(getattr(reading.method, k) == v for k, v in values.items()):
        return reading.method
    known = Method.objects.select_related("fit").filter(**values).first()
    return known or Method.objects.create(**values)


def _as_signed(reading: Reading) -> dict[str, Any]:
    """The method that a signed slide keeps, so that new settings cannot outdate its report."""
    method, state = reading.method, reading.slide.report_state
    if method is None or state not in (ReportState.SIGNED, ReportState.OUTDATED):
        return {}
    is_scored_anew = method.hybrid != Hybrid.OFF and method.machine_version != reading.scored_with
    return {} if is_scored_anew else model_to_dict(method, exclude=["id", "fit"])


def _as_the_site_is(reading: Reading, site: SiteSettings) -> dict[str, Any]:
    clinic, question = reading.slide.clinic, reading.slide.question_id
    model = machine.model_for(clinic, question) if site.hybrid != Hybrid.OFF else None
    is_current = model is not None and model.pk == reading.scored_with
    reading.needs_scores |= model is not None and not is_current
    # A threshold belongs to the model that it was set for.
    clears = is_current and site.hybrid == Hybrid.CLEARING
    return {
        "sure": site.sure,
        "min_votes": min(site.min_votes, site.vote_cap),
        "vote_cap": site.vote_cap,
        "min_cells": site.min_cells,
        "hybrid": site.hybrid,
        "audit_share": site.audit_share,
        "machine_version": None if site.hybrid == Hybrid.OFF else reading.scored_with,
        "threshold": machine.clearing(clinic, question).threshold
        if clears and subject_of(question).may_clear
        else None,
        "drawn_controls": Shelves.of(site, question).has_drawn_controls,
    }
