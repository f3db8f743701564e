from functools import partial
from typing import Any

from django.db import transaction
from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from gameserver.accounts import audit
from gameserver.accounts.access import Owners, SignedIn, user_of
from gameserver.consensus.api import ChoiceSerializer
from gameserver.projects import actions, export, queries, results
from gameserver.projects.forms import GATE_LENGTHS, LENGTHS, PASS_MARKS
from gameserver.projects.views import project_or_404
from gameserver.questions.models import MOST_CLASSES, Access, Choice, Project, State
from gameserver.rest.http import MAX_ID, REFUSED, ZIP, FileView, download, validated
from gameserver.rest.versions import version_field
from gameserver.saving.versions import version_of


class NewProjectSerializer(serializers.Serializer):
    title = serializers.CharField(max_length=LENGTHS["title"])
    description = serializers.CharField(
        max_length=LENGTHS["description"], allow_blank=True, required=False
    )
    question = serializers.CharField(max_length=LENGTHS["question"])
    classes = serializers.ListField(child=ChoiceSerializer(), max_length=MOST_CLASSES)
    may_turn = serializers.BooleanField(
        required=False, help_text="Pictures may be turned and mirrored."
    )
    gate_length = serializers.IntegerField(required=False, **GATE_LENGTHS)
    pass_mark = serializers.IntegerField(required=False, help_text="In percent.", **PASS_MARKS)
    access = serializers.ChoiceField(Access.choices, required=False)
    team = serializers.IntegerField(required=False, allow_null=True, min_value=1, max_value=MAX_ID)

    def validate_classes(self, classes: list[dict[str, str]]) -> list[Choice]:
        return [Choice(each.get("name", ""), each.get("guidance", "")) for each in classes]


class ProjectChangeSerializer(NewProjectSerializer):
    state = serializers.ChoiceField([State.OPEN.value, State.PAUSED.value], required=False)
    version = version_field()


class StockSerializer(serializers.Serializer):
    name = serializers.CharField()
    teaching = serializers.IntegerField()
    controls = serializers.IntegerField()
    can_play = serializers.BooleanField(help_text="The project opens only if every class can.")
    too_few = serializers.BooleanField(help_text="For calibrated probabilities.")


class UnmatchedSerializer(serializers.Serializer):
    given_class = serializers.CharField(help_text="Their folder, or their class in a table.")
    examples = serializers.IntegerField()


class ProjectSerializer(NewProjectSerializer):
    id = serializers.SlugField(help_text="Also its question's, in the game's endpoints.")
    state = serializers.ChoiceField(State.choices)
    link = serializers.CharField(help_text="The page to give to players.")
    examples = StockSerializer(many=True)
    unmatched = UnmatchedSerializer(many=True, help_text="Examples that have no class yet.")
    pictures = serializers.IntegerField(help_text="To label.")
    files_waiting = serializers.IntegerField(help_text="Uploaded, and not yet read.")
    problems = serializers.IntegerField(help_text="Files and rows that were left out.")
    version = serializers.CharField()


class ShareSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    total = serializers.IntegerField()
    low = serializers.FloatField(help_text="Of the 95% interval.")
    high = serializers.FloatField()

    class Meta:
        ref_name = "ProjectShare"


class PlayerResultSerializer(serializers.Serializer):
    nickname = serializers.CharField()
    is_simulated = serializers.BooleanField()
    votes = serializers.IntegerField()
    accuracy = ShareSerializer(help_text="On controls.")
    by_class = ShareSerializer(many=True)
    has_weight = serializers.BooleanField()


class ProjectResultsSerializer(serializers.Serializer):
    waiting = serializers.IntegerField(source="progress.waiting")
    sure = serializers.IntegerField(source="progress.sure")
    unsure = serializers.IntegerField(source="progress.unsure")
    decided = serializers.IntegerField(source="progress.decided")
    votes = serializers.IntegerField()
    agreement = serializers.FloatField(allow_null=True, help_text="Of pairs of votes on a picture.")
    labels = serializers.ListField(
        child=serializers.IntegerField(), help_text="Sure or decided pictures, by class."
    )
    confusion = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField()),
        help_text="Answers on controls, as [true class][answer]. The last answer is “unsure”.",
    )
    is_calibrated = serializers.BooleanField()
    players = PlayerResultSerializer(many=True)


class LinkCodeSerializer(serializers.Serializer):
    code = serializers.SlugField(max_length=16, help_text="The last part of the project's link.")


def described(project: Project) -> Any:
    project.refresh_from_db()
    facts = queries.facts_of(project)
    body = {fact.name: fact.value for fact in facts} | {
        "id": project.pk,
        "classes": project.questions.get().choices,
        "state": project.state,
        "link": queries.link_of(project),
        "examples": queries.stocks_of(project),
        "unmatched": queries.unmatched_groups(project),
        "pictures": queries.pictures_of(project).count(),
        "files_waiting": queries.files_waiting(project),
        "problems": project.problems.count(),
        "version": version_of(facts),
    }
    return ProjectSerializer(body).data


class OwnerView(APIView):
    permission_classes = [Owners]


class ProjectsView(OwnerView):
    @extend_schema(operation_id="projects_list", responses=ProjectSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Your projects. An admin gets everyone's."""
        own = queries.managed_by(user_of(request)).order_by("title")
        return Response([described(project) for project in own])

    @extend_schema(request=NewProjectSerializer, responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        """Start a project. Nobody else sees it until you open it."""
        details = validated(NewProjectSerializer, request.data)
        project = actions.create_project(user_of(request), **details)
        return Response(described(project), status.HTTP_201_CREATED)


class ProjectView(OwnerView):
    @extend_schema(responses=ProjectSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """A project's settings and what it holds. After an upload, poll until no files wait."""
        return Response(described(project_or_404(request, slug)))

    @extend_schema(request=ProjectChangeSerializer, responses={200: ProjectSerializer, **REFUSED})
    def patch(self, request: Request, slug: str) -> Response:
        """Change its settings, or open or pause it."""
        user, project = user_of(request), project_or_404(request, slug)
        details = validated(ProjectChangeSerializer, request.data, partial=True)
        state = details.pop("state", None)
        with transaction.atomic():
            if details:
                actions.change_project(user, project, **details)
            if state:
                actions.set_state(user, project, State(state))
        return Response(described(project))

    @extend_schema(responses={204: None, **REFUSED})
    def delete(self, request: Request, slug: str) -> Response:
        """Erase a project with its pictures. It cannot be undone."""
        actions.delete_project(user_of(request), project_or_404(request, slug))
        return Response(status=status.HTTP_204_NO_CONTENT)


class LinkView(OwnerView):
    @extend_schema(request=None, responses=ProjectSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Replace its link, and shut out those who came by the old one."""
        project = project_or_404(request, slug)
        actions.renew_link(user_of(request), project)
        return Response(described(project))


class JoinView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(request=LinkCodeSerializer, responses={204: None})
    def post(self, request: Request, slug: str) -> Response:
        """Follow a project's link, so that you can play it."""
        code = validated(LinkCodeSerializer, request.data)["code"]
        if not (project := queries.project_with_link(slug, code)):
            raise NotFound
        actions.join(user_of(request), project)
        return Response(status=status.HTTP_204_NO_CONTENT)


class ResultsView(OwnerView):
    @extend_schema(responses=ProjectResultsSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Progress, agreement, the confusion between classes, and each player's skill."""
        question = project_or_404(request, slug).questions.get()
        return Response(ProjectResultsSerializer(results.results_of(question)).data)


class ExportView(OwnerView, FileView):
    @extend_schema(responses=ZIP)
    def get(self, request: Request, slug: str) -> FileResponse:
        """The pictures, with their original names, labels, probabilities and votes."""
        project = project_or_404(request, slug)
        response = download(
            f"{slug}.zip", "application/zip", partial(export.write_project, project)
        )
        audit.record(user_of(request), "export.made", project)
        return response
