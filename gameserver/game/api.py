"""The game's API. A player sees pixels and keys: no cell's id, and nothing that marks a control."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import NotFound
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from gameserver.accounts.access import SignedIn, user_of
from gameserver.game import answering, dealing, gate, grids
from gameserver.game.access import QuestionSerializer, known_question, question_of
from gameserver.game.grading import WrongLength
from gameserver.game.hunt.api import HuntResultSerializer, taps_field
from gameserver.game.kinds import kind_of
from gameserver.game.models import LABELS, Answer, Frame, Mode
from gameserver.game.players import skill_at, skill_of
from gameserver.game.practice import drills, exams
from gameserver.game.practice.api import ExamSerializer, PracticeSerializer
from gameserver.game.teaching import MistakeSerializer
from gameserver.rest.http import JPEG, FileView, RefusalSerializer, image_response, validated
from gameserver.sql.statements import Select

_frame_with_key = Select(
    Frame, "WHERE key = :key AND player_id = :player", "question", "mode", "layout"
)


_ANSWER_CHOICES = [
    *Answer.choices,
    *((number, f"Class {number}") for number in LABELS if number.isdigit()),
]


class GateSerializer(serializers.Serializer):
    passed = serializers.BooleanField()
    failed = serializers.BooleanField(help_text="Passing is out of reach; POST to start again.")
    seen = serializers.IntegerField()
    total = serializers.IntegerField()
    mistakes = serializers.IntegerField()
    mistakes_left = serializers.IntegerField()
    accuracy = serializers.FloatField(allow_null=True)
    review = MistakeSerializer(many=True)


class HoldingSerializer(serializers.Serializer):
    holding = serializers.ListField(
        child=serializers.UUIDField(),
        default=list,
        max_length=20,
        help_text="Frames that this device already has. Any other open frame is returned first.",
    )


class DealSerializer(QuestionSerializer, HoldingSerializer):
    mode = serializers.ChoiceField(Mode.choices, default=Mode.PLAY)


class FrameSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    mode = serializers.ChoiceField(Mode.choices)
    size = serializers.IntegerField(help_text="The number of cells, or of patches.")
    columns = serializers.IntegerField(help_text="Of the image, whose cells run row by row.")
    tile = serializers.IntegerField(help_text="A cell's side in the image, in pixels.")
    image = serializers.CharField()
    expires_at = serializers.DateTimeField(
        allow_null=True, help_text="A later answer still counts."
    )


class NextSerializer(HoldingSerializer):
    with_jpeg = serializers.BooleanField(default=False, help_text="Send the image along too.")


class NextFrameSerializer(FrameSerializer):
    jpeg = serializers.CharField(required=False, help_text="The image in base64, if asked for.")


class MarksSerializer(serializers.Serializer):
    answers = serializers.ListField(
        child=serializers.ChoiceField(_ANSWER_CHOICES), max_length=grids.FRAME_SIZE
    )


class AnswersSerializer(serializers.Serializer):
    answers = serializers.ListField(
        child=serializers.ChoiceField(_ANSWER_CHOICES), max_length=grids.FRAME_SIZE, required=False
    )
    taps = taps_field()
    in_time = serializers.BooleanField(
        default=False,
        help_text="An exam's frame was banked before time ran out, and counts if it arrives later.",
    )
    next = NextSerializer(required=False, help_text="In play, also deal the next frame.")


class MarksKeptSerializer(serializers.Serializer):
    banked = serializers.BooleanField(help_text="It was banked before, or time has run out.")


class FrameResultSerializer(serializers.Serializer):
    scored = serializers.IntegerField(
        help_text="The controls in play; none in an exam; otherwise every cell."
    )
    right = serializers.IntegerField()
    wrong = serializers.IntegerField()
    points = serializers.IntegerField()
    good = serializers.BooleanField(help_text="It counts toward the daily goal.")
    had_slide = serializers.BooleanField(
        required=False, help_text="In play. False if no slide's cells were waiting for you."
    )
    truth = serializers.ListField(
        child=serializers.BooleanField(allow_null=True),
        help_text="Whether each teaching cell is infected. Null for other cells, and in an exam.",
    )
    labels = serializers.ListField(
        child=serializers.IntegerField(allow_null=True),
        required=False,
        help_text="At a question with classes, this takes the place of `truth`.",
    )
    hunt = HuntResultSerializer(required=False, help_text="After a frame of the hunt.")
    gate = GateSerializer(required=False, help_text="After a frame of the gate.")
    practice = PracticeSerializer(required=False, help_text="After a frame of practice.")
    exam = ExamSerializer(required=False, help_text="After a frame of an exam.")
    next = NextFrameSerializer(
        required=False, help_text="If asked for. If it is missing, `POST /frames/` will say why."
    )


# Making a serializer costs more than using it.
_DEAL, _ANSWERS = DealSerializer(), AnswersSerializer()


def _own_frame(request: Request, key: UUID) -> Frame:
    if not (found := _frame_with_key(player=user_of(request).pk, key=key)):
        raise NotFound
    return found[0]


def _sheet(frame: Frame) -> bytes:
    return kind_of(frame.question_id, frame.mode).draw(frame)


def _described(frame: Frame) -> dict[str, Any]:
    size, columns, tile = kind_of(frame.question_id, frame.mode).measure(frame)
    return {
        "id": frame.key,
        "mode": frame.mode,
        "size": size,
        "columns": columns,
        "tile": tile,
        "image": f"/api/v1/frames/{frame.key}/image/",
        "expires_at": frame.expires_at,
    }


def _with_jpeg(body: dict[str, Any], jpeg: bytes) -> HttpResponse:
    """Added to the body's last object as it is, since searching it for escapes would take long."""
    start = JSONRenderer().render(body).removesuffix(b"}}")
    content = b'%b,"jpeg":"%b"}}' % (start, b64encode(jpeg))
    return HttpResponse(content, content_type="application/json")


class GateView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(parameters=[QuestionSerializer], responses=GateSerializer)
    def get(self, request: Request) -> Response:
        """Your progress through the training gate."""
        skill = skill_of(user_of(request), question_of(request))
        return Response(GateSerializer(gate.gate_state(skill)).data)

    @extend_schema(
        parameters=[QuestionSerializer],
        request=None,
        responses={201: GateSerializer, 409: RefusalSerializer},
    )
    def post(self, request: Request) -> Response:
        """Start the gate again, with a new draw."""
        state = gate.restart_gate(user_of(request), question_of(request))
        return Response(GateSerializer(state).data, status.HTTP_201_CREATED)


class FramesView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(request=DealSerializer, responses={200: FrameSerializer, 409: RefusalSerializer})
    def post(self, request: Request) -> Response:
        """Get a frame to play. At most two can be open."""
        asked = validated(_DEAL, request.data)
        user = user_of(request)
        question = known_question(user, asked["question"])
        frame = dealing.deal(user, Mode(asked["mode"]), asked["holding"], question)
        return Response(_described(frame))


class FrameImageView(FileView):
    permission_classes = [SignedIn]

    @extend_schema(responses=JPEG)
    def get(self, request: Request, key: UUID) -> HttpResponse:
        """A frame's cells as one image."""
        return image_response(_sheet(_own_frame(request, key)))


@contextmanager
def explaining_faults() -> Iterator[None]:
    try:
        yield
    except Frame.DoesNotExist:
        raise NotFound from None
    except WrongLength as error:
        raise serializers.ValidationError({error.field: [str(error)]}) from error


class MarksView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(
        request=MarksSerializer, responses={200: MarksKeptSerializer, 409: RefusalSerializer}
    )
    def put(self, request: Request, key: UUID) -> Response:
        """Keep the marks on an exam's frame. They count if time runs out before you answer it."""
        with explaining_faults():
            given = validated(MarksSerializer, request.data)
            frame = answering.keep_marks(user_of(request), key, **given)
        return Response({"banked": frame.answered_at is not None})


class AnswerView(APIView):
    permission_classes = [SignedIn]

    @extend_schema(
        request=AnswersSerializer, responses={200: FrameResultSerializer, 409: RefusalSerializer}
    )
    def post(self, request: Request, key: UUID) -> HttpResponse:
        """Answer a frame by its cells or patches. Answering again returns the first result."""
        user, given, dealt = user_of(request), validated(_ANSWERS, request.data), None
        given["answers"] = given.pop("taps", None) or given.get("answers", [])
        with explaining_faults():
            if asked := given.pop("next", None):
                given["holding"] = asked["holding"]
                frame, dealt = answering.answer_and_deal(user, key, **given)
            else:
                frame = answering.answer_frame(user, key, **given)
        if dealt:
            body = {**(frame.result or {}), "next": _described(dealt)}
            return _with_jpeg(body, _sheet(dealt)) if asked["with_jpeg"] else Response(body)
        if frame.mode == Mode.PLAY:
            return Response(frame.result)
        result: dict[str, Any] = dict(frame.result or {})
        skill = skill_at(frame.player, frame.question_id)
        if frame.mode == Mode.GATE:
            result["gate"] = gate.gate_state(skill)
        elif frame.mode == Mode.PRACTICE:
            result["practice"] = drills.practice_state(skill)
        elif frame.exam:
            result["exam"] = exams.exam_state(frame.exam)
        return Response(FrameResultSerializer(result).data)
