from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from gameserver.questions.models import THIN, Question
from gameserver.rest.http import validated


class QuestionSerializer(serializers.Serializer):
    question = serializers.SlugField(
        default=THIN, max_length=50, help_text="The question to play. By default, thin films."
    )

    def validate_question(self, slug: str) -> str:
        if slug != THIN and not Question.objects.filter(pk=slug).exists():
            raise serializers.ValidationError("There is no such question.")
        return slug


def question_of(request: Request) -> Any:
    """The one that the address names with `?question=`."""
    return validated(QuestionSerializer, request.query_params)["question"]
