from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from gameserver.accounts.access import Owners, user_of
from gameserver.accounts.rates import UploadRate
from gameserver.cells.models import Pool
from gameserver.cells.queries import tiles_of
from gameserver.consensus.models import Status
from gameserver.projects import actions, queries, uploading
from gameserver.projects.api.projects import OwnerView, ProjectSerializer, described
from gameserver.projects.models import NAME_LENGTH, Picture
from gameserver.projects.views import project_or_404
from gameserver.questions.models import MOST_CLASSES, Question
from gameserver.rest.http import JPEG, REFUSED, Endpoint, FileView, image_response, validated
from gameserver.rest.paging import Pages
from gameserver.rest.versions import version_field
from gameserver.slides.receiving import ManyFilesParser

_MOST_FILES = 10_000


def _class_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=MOST_CLASSES - 1, **options)


class ProjectFilesSerializer(serializers.Serializer):
    files = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        allow_empty=False,
        max_length=_MOST_FILES,
    )
    paths = serializers.ListField(
        child=serializers.CharField(max_length=2 * NAME_LENGTH),
        required=False,
        max_length=_MOST_FILES,
        help_text="Each file's name with its folders, which a file's own name cannot carry.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        paths = attrs.get("paths") or [file.name for file in attrs["files"]]
        if len(paths) != len(attrs["files"]):
            raise serializers.ValidationError({"paths": [_("Give one for each file.")]})
        return {"files": list(zip(paths, attrs["files"], strict=True))}


class ExampleSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="pk")
    name = serializers.CharField()
    given_class = serializers.CharField()
    class_number = _class_field(source="cell.reference", allow_null=True)
    pool = serializers.ChoiceField(
        [Pool.TEACHING.value, Pool.HARD.value, Pool.CONTROL.value],
        source="cell.pool",
        allow_blank=True,
    )


class PictureSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="pk")
    name = serializers.CharField()
    status = serializers.ChoiceField(Status.choices, source="cell.consensus.status")
    class_number = _class_field(
        source="cell.consensus.label",
        allow_null=True,
        help_text="Only a guess unless it is sure or decided.",
    )
    probabilities = serializers.ListField(
        child=serializers.FloatField(), source="cell.consensus.probabilities", allow_null=True
    )
    votes = serializers.IntegerField(source="cell.consensus.votes")
    counts = serializers.ListField(
        child=serializers.IntegerField(),
        source="cell.consensus.counts",
        help_text="The votes for each class.",
    )
    version = serializers.SerializerMethodField()

    def get_version(self, picture: Picture) -> str:
        question: Question = self.context["question"]
        return queries.decision_of(picture.cell, question).version


class ShowSerializer(serializers.Serializer):
    show = serializers.ChoiceField(queries.Show.choices, default=queries.Show.ALL)


class DecisionSerializer(serializers.Serializer):
    class_number = _class_field(allow_null=True, help_text="Null gives it back to the crowd.")
    version = version_field()


class MatchSerializer(serializers.Serializer):
    given_class = serializers.CharField(
        allow_blank=True, trim_whitespace=False, max_length=NAME_LENGTH
    )
    class_number = _class_field(allow_null=True, help_text="Null removes these examples.")


class LeftOutSerializer(serializers.Serializer):
    name = serializers.CharField()
    reason = serializers.CharField()
    is_examples = serializers.BooleanField()


class _Listing(Endpoint):
    permission_classes = [Owners]
    pagination_class = Pages

    def listing(
        self, rows: Any, serializer: type[serializers.Serializer], **context: Any
    ) -> Response:
        page = self.paginate_queryset(rows)
        return self.get_paginated_response(serializer(page, many=True, context=context).data)


class _Files(_Listing):
    parser_classes = [ManyFilesParser]
    throttle_classes = [UploadRate]

    def upload(self, request: Request, slug: str, *, is_examples: bool) -> Response:
        project = project_or_404(request, slug)
        sent = validated(ProjectFilesSerializer, request.data)
        uploading.add_files(project, sent["files"], is_examples=is_examples)
        return Response(described(project), status.HTTP_202_ACCEPTED)


class ExamplesView(_Files):
    @extend_schema(responses=ExampleSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """A project's examples."""
        return self.listing(queries.examples_of(project_or_404(request, slug)), ExampleSerializer)

    @extend_schema(request=ProjectFilesSerializer, responses={202: ProjectSerializer, **REFUSED})
    def post(self, request: Request, slug: str) -> Response:
        """Add examples: in a folder for each class, or with a CSV of `file,label`. Zips too."""
        return self.upload(request, slug, is_examples=True)


class PicturesView(_Files):
    @extend_schema(parameters=[ShowSerializer], responses=PictureSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The pictures to label, and what the crowd makes of each."""
        project = project_or_404(request, slug)
        asked = validated(ShowSerializer, request.query_params)
        rows = queries.pictures_of(project, asked["show"])
        return self.listing(rows, PictureSerializer, question=project.questions.get())

    @extend_schema(request=ProjectFilesSerializer, responses={202: ProjectSerializer, **REFUSED})
    def post(self, request: Request, slug: str) -> Response:
        """Add pictures to label, loose or in zips. Sending one again adds nothing."""
        return self.upload(request, slug, is_examples=False)


class ProblemsView(_Listing):
    @extend_schema(responses=LeftOutSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The uploaded files, and the rows of tables, that were left out."""
        return self.listing(
            project_or_404(request, slug).problems.order_by("pk"), LeftOutSerializer
        )

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        """Clear that list."""
        project_or_404(request, slug).problems.all().delete()
        return Response(status=status.HTTP_204_NO_CONTENT)


class MatchView(OwnerView):
    @extend_schema(request=MatchSerializer, responses={200: ProjectSerializer, **REFUSED})
    def post(self, request: Request, slug: str) -> Response:
        """Give a class to the examples of a folder that is named otherwise."""
        project = project_or_404(request, slug)
        actions.match_examples(project, **validated(MatchSerializer, request.data))
        return Response(described(project))


def _picture(request: Request, slug: str, id: int) -> Picture:
    return get_object_or_404(project_or_404(request, slug).pictures, pk=id)


class PictureView(OwnerView):
    @extend_schema(request=DecisionSerializer, responses={200: PictureSerializer, **REFUSED})
    def put(self, request: Request, slug: str, id: int) -> Response:
        """Settle a picture by your own word."""
        picture, given = _picture(request, slug, id), validated(DecisionSerializer, request.data)
        actions.decide(user_of(request), picture, given["class_number"], given.get("version", ""))
        context = {"question": picture.project.questions.get()}
        return Response(PictureSerializer(_picture(request, slug, id), context=context).data)

    @extend_schema(responses={204: None, **REFUSED})
    def delete(self, request: Request, slug: str, id: int) -> Response:
        """Remove a picture or an example."""
        actions.remove_picture(user_of(request), _picture(request, slug, id))
        return Response(status=status.HTTP_204_NO_CONTENT)


class TileView(OwnerView, FileView):
    @extend_schema(responses=JPEG)
    def get(self, request: Request, slug: str, id: int) -> HttpResponse:
        """A picture or an example, as players see it."""
        for tile in tiles_of([_picture(request, slug, id).cell_id]).values():
            return image_response(tile)
        raise NotFound
