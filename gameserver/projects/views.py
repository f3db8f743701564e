"""The owner's pages, and the page behind a project's link."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from gameserver.accounts.access import Anyone, Owners, open_to, user_of
from gameserver.consensus.queries import progress_of
from gameserver.projects import actions, forms, queries, results
from gameserver.projects.models import MOST_PICTURES
from gameserver.questions.models import Project, State
from gameserver.refusal import Refused
from gameserver.shares import Share

_PAGE, _PROBLEMS = 48, 30


def project_or_404(request: Any, slug: str) -> Project:
    return get_object_or_404(queries.managed_by(user_of(request)), pk=slug)


def _show(request: HttpRequest, project: Project, name: str, **context: Any) -> HttpResponse:
    shared = {"project": project, "question": project.questions.get(), "section": name}
    return render(request, f"projects/{name}.html", shared | context)


def _uploads(project: Project, *, is_examples: bool) -> dict[str, Any]:
    problems = project.problems.filter(is_examples=is_examples).order_by("pk")
    return {
        "waiting": queries.files_waiting(project),
        "problems": problems[:_PROBLEMS],
        "problem_count": problems.count(),
        "max_bytes": settings.MAX_REQUEST_BYTES,
        "most": MOST_PICTURES,
    }


@open_to(Owners)
@require_safe
def projects(request: HttpRequest) -> HttpResponse:
    own = queries.managed_by(user_of(request)).select_related("owner").order_by("title")
    page = Paginator(own, _PAGE).get_page(request.GET.get("page"))
    rows = [(project, progress_of(project.pk)) for project in page]
    return render(request, "projects/list.html", {"rows": rows, "page": page})


@open_to(Owners)
def new_project(request: HttpRequest) -> HttpResponse:
    form = forms.NewProjectForm(request.POST if request.method == "POST" else None, [])
    if form.save_with(actions.create_project, user_of(request)):
        return redirect("project-examples", form.saved.pk)
    return render(request, "projects/new.html", {"form": form})


@open_to(Owners)
@require_safe
def overview(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_or_404(request, slug)
    question, stocks = project.questions.get(), queries.stocks_of(project)
    found = results.results_of(question)
    return _show(
        request,
        project,
        "overview",
        results=found,
        stocks=stocks,
        can_play=all(stock.can_play for stock in stocks),
        scarce=[stock.name for stock in stocks if stock.too_few],
        obstacle=queries.obstacle_to_opening(project),
        waiting=queries.files_waiting(project),
        disputed=queries.pictures_of(project, queries.Show.DISPUTED).count(),
        rows=[
            (choice, count, [Share(each, sum(row)) for each in row])
            for choice, count, row in zip(
                question.choices, found.labels, found.confusion, strict=True
            )
        ],
        link=request.build_absolute_uri(queries.link_of(project)),
    )


@open_to(Owners)
@require_safe
def examples(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_or_404(request, slug)
    agreement = results.agreement_on_examples(project.pk)

    def doubt(row: tuple[int, int]) -> float:
        return agreement.get(row[1], Share()).high

    ranked = sorted(queries.examples_of(project).values_list("pk", "cell"), key=doubt)
    page = Paginator([pk for pk, _cell in ranked], _PAGE).get_page(request.GET.get("page"))
    found = queries.examples_of(project).in_bulk(list(page))
    return _show(
        request,
        project,
        "examples",
        stocks=queries.stocks_of(project),
        enough=queries.ENOUGH_EXAMPLES,
        unmatched=queries.unmatched_groups(project),
        page=page,
        cards=[(found[pk], agreement.get(found[pk].cell_id)) for pk in page if pk in found],
        **_uploads(project, is_examples=True),
    )


@open_to(Owners)
@require_safe
def pictures(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_or_404(request, slug)
    asked = request.GET.get("show")
    show = asked if asked in queries.Show.values else queries.Show.ALL
    page = Paginator(queries.pictures_of(project, str(show)), _PAGE).get_page(
        request.GET.get("page")
    )
    context = {"page": page, "show": show, "shows": queries.Show.choices}
    return _show(request, project, "pictures", **context, **_uploads(project, is_examples=False))


@open_to(Owners)
def project_settings(request: HttpRequest, slug: str) -> HttpResponse:
    project = project_or_404(request, slug)
    form = forms.SettingsForm(request.POST if request.method == "POST" else None, project)
    if form.save_with(actions.change_project, user_of(request), project):
        messages.success(request, _("Saved."))
        return redirect("project", slug)
    return _show(request, project, "settings", form=form)


@open_to(Owners)
@require_POST
def set_state(request: HttpRequest, slug: str, state: State) -> HttpResponse:
    try:
        actions.set_state(user_of(request), project_or_404(request, slug), state)
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect("project", slug)


@open_to(Owners)
@require_POST
def renew_link(request: HttpRequest, slug: str) -> HttpResponse:
    actions.renew_link(user_of(request), project_or_404(request, slug))
    return redirect("project", slug)


@open_to(Owners)
@require_POST
def delete(request: HttpRequest, slug: str) -> HttpResponse:
    actions.delete_project(user_of(request), project_or_404(request, slug))
    messages.success(request, _("The project is deleted."))
    return redirect("projects")


@open_to(Anyone)
def join(request: HttpRequest, slug: str, code: str) -> HttpResponse:
    """Open to strangers, so that they see what it is before making an account."""
    project = queries.project_with_link(slug, code)
    if project is None:
        return render(request, "projects/join.html", status=404)
    if request.method == "POST" and not request.user.is_authenticated:
        return redirect_to_login(request.path)
    if request.method == "POST":
        actions.join(user_of(request), project)
    if project.guests.filter(pk=request.user.pk or 0).exists():
        return redirect("question", slug)
    context = {"project": project, "question": project.questions.get()}
    return render(request, "projects/join.html", context)
