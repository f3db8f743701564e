"""A teaching cell's picture and its explanation, wherever its label may be revealed."""

from collections.abc import Callable
from typing import Any, NamedTuple
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path, reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from gameserver.accounts.access import SignedIn, user_of
from gameserver.cells.models import Cell, Pool
from gameserver.game.access import questions_for
from gameserver.game.courses import queries as courses
from gameserver.game.kinds import kind_of
from gameserver.game.lessons import notes
from gameserver.game.lessons.explaining import explain
from gameserver.game.models import Frame, Part, Slot
from gameserver.game.practice import exams
from gameserver.questions.models import question_named
from gameserver.rest.http import JPEG, FileView, image_response


class Revealed(NamedTuple):
    question: str
    slot: Slot
    answer: str | None = None


class ShownSerializer(serializers.Serializer):
    name = serializers.CharField(help_text="What it really is.")
    jpeg = serializers.CharField(help_text="In base64.")
    is_drawn = serializers.BooleanField()
    spot = serializers.ListField(
        child=serializers.FloatField(), allow_null=True, help_text="Where to look: x and y, 0 to 1."
    )


class ExplanationSerializer(serializers.Serializer):
    cell = ShownSerializer()
    answer = serializers.CharField(help_text="What you said.")
    remarks = serializers.ListField(child=serializers.CharField())
    note = serializers.CharField(help_text="By an expert, an admin or the project's owner.")
    other = ShownSerializer(allow_null=True, help_text="The most similar of another class.")
    note_page = serializers.CharField(allow_null=True, help_text="If you may write that note.")


def lesson_routes(
    address: str, name: str, rule: type[BasePermission], find: Callable[..., Revealed]
) -> list[URLPattern]:
    """The picture at `address`, and its explanation below that. `find` raises if it is secret."""

    class TileView(FileView):
        permission_classes = [rule]

        @extend_schema(responses=JPEG)
        def get(self, request: Request, **which: Any) -> HttpResponse:
            """One cell whose label has been revealed."""
            question, slot, _ = find(request, **which)
            return image_response(kind_of(question).draw_one(question, slot))

    class ExplanationView(APIView):
        permission_classes = [rule]

        @extend_schema(responses=ExplanationSerializer)
        def get(self, request: Request, **which: Any) -> Response:
            """Where to look, and the most similar teaching cell of another class."""
            question, slot, answer = find(request, **which)
            may_note = notes.cells_for(request.user).filter(pk=slot.cell).exists()
            page = {"note_page": reverse("lesson", args=[slot.cell]) if may_note else None}
            found = explain(question_named(question), slot, answer)
            return Response(ExplanationSerializer(vars(found) | page).data)

    return [
        path(address, TileView.as_view(), name=name),
        path(f"{address}explanation/", ExplanationView.as_view()),
    ]


def _in_frame(request: Request, key: UUID, place: int) -> Revealed:
    """A teaching cell of an answered frame, or a control that has since become one."""
    answered = Frame.objects.filter(player=user_of(request).pk, answered_at__isnull=False)
    frame = get_object_or_404(answered, question__in=questions_for(user_of(request)), key=key)
    if place >= len(frame.layout) or (frame.exam and not exams.shows_mistakes(frame.exam)):
        raise NotFound
    slot = frame.slots[place]
    is_hard_now = Cell.objects.filter(pk=slot.cell, pool=Pool.HARD).exists
    if slot.part != Part.TEACHING and not (slot.part == Part.CONTROL and is_hard_now()):
        raise NotFound
    return Revealed(frame.question_id, slot, (frame.answers or [])[place])


def _in_paper(request: Request, id: int, place: int) -> Revealed:
    assignment = get_object_or_404(courses.led_by(user_of(request)), pk=id)
    for cell, label in assignment.paper[place : place + 1]:
        return Revealed(assignment.question_id, Slot(cell, Part.TEACHING, label, 0))
    raise NotFound


def _to_note(request: Request, id: int) -> Revealed:
    cell = get_object_or_404(notes.cells_for(request.user), pk=id)
    return Revealed(cell.question_id, Slot(cell.pk, Part.TEACHING, cell.reference, 0))


urlpatterns = [
    *lesson_routes("frames/<uuid:key>/tiles/<int:place>/", "frame-tile", SignedIn, _in_frame),
    *lesson_routes("assignments/<int:id>/tiles/<int:place>/", "paper-tile", SignedIn, _in_paper),
    *lesson_routes("lessons/<int:id>/", "lesson-tile", SignedIn, _to_note),
]
