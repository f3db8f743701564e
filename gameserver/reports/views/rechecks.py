"""A blind reader's pages. Nothing on them comes from the report, the reviews or the votes."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from gameserver.accounts.access import user_of
from gameserver.refusal import Refused
from gameserver.reports.models import Recheck
from gameserver.reports.quality import answers, boards, rechecks
from gameserver.reports.quality.forms import CommitForm, MarksForm
from gameserver.reports.views.base import clinic_page
from gameserver.reports.views.tally import counter
from gameserver.slides.models import Film


def _own(request: HttpRequest, recheck_id: int) -> Recheck:
    return get_object_or_404(rechecks.of_reader(user_of(request)), pk=recheck_id)


def _show(request: HttpRequest, page: str, recheck: Recheck, **context: Any) -> HttpResponse:
    context |= {"recheck": recheck, "photographed": boards.films_of(recheck)}
    return render(request, f"clinic/quality/{page}.html", context)


def _onward(recheck: Recheck) -> HttpResponse:
    """From a committed reading, to the comparison or to the rest of its panel."""
    if recheck.panel is None:
        return redirect("slide-rechecks", recheck.slide_id)
    if following := rechecks.to_read(recheck.reader).filter(panel=recheck.panel).first():
        return redirect("recheck", following.pk)
    return redirect("panel-record", recheck.panel.clinic_id, recheck.panel.pk, recheck.reader_id)


@clinic_page
def read(request: HttpRequest, id: int) -> HttpResponse:
    """The tally, or the cells if the slide was photographed and no film is asked for."""
    recheck = _own(request, id)
    if recheck.committed_at:
        return _onward(recheck)
    if "film" not in request.GET and (photographed := boards.films_of(recheck)):
        return redirect("recheck-board", id, photographed[-1])
    film = Film.THIN if request.GET.get("film") == Film.THIN else Film.THICK
    saved = getattr(recheck, "counted", None)
    if saved and (saved.is_of_board or saved.film != film):
        saved = None
    start = counter(film, saved, recheck.report.findings.result)
    return _show(request, "tally", recheck, film=film, films=[Film.THICK, Film.THIN], counter=start)


@clinic_page
def board(request: HttpRequest, id: int, film: str) -> HttpResponse:
    recheck = _own(request, id)
    if film not in boards.films_of(recheck):
        raise Http404
    if recheck.committed_at:
        return _onward(recheck)
    shown = boards.board_of(recheck, film)
    step, wants_more = boards.step_of(shown), "more" in request.POST
    if (form := MarksForm(request.POST or None, shown, step)).is_valid():
        try:
            boards.save_marks(shown, **form.cleaned_data, wants_more=wants_more)
        except Refused as refusal:
            messages.warning(request, str(refusal))
        else:
            if wants_more:
                return redirect(f"{request.path}#cell-{form.cleaned_data['shown']}")
            return redirect("commit-recheck", id)
    more = min(step, len(shown.cells) - shown.shown)
    return _show(request, "board", recheck, board=shown, places=range(shown.shown), more=more)


@clinic_page
def commit(request: HttpRequest, id: int) -> HttpResponse:
    recheck = _own(request, id)
    if recheck.committed_at or not hasattr(recheck, "counted"):
        return redirect("recheck", id)
    form = CommitForm(request.POST if request.method == "POST" else None, recheck)
    if form.save_with(rechecks.commit, recheck):
        return _onward(recheck)
    return _show(request, "commit", recheck, form=form, answer=answers.of_recheck(recheck))
