from typing import Any

from django.db import models
from rest_framework import serializers


class LinesField(serializers.CharField):
    """A browser counts a line break as one character, and then sends it as two."""

    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(data).replace("\r\n", "\n")


WITH_LINES = {
    **serializers.ModelSerializer.serializer_field_mapping,
    models.CharField: LinesField,
    models.TextField: LinesField,
}
"""The `serializer_field_mapping` of a model whose text is typed into a textarea."""
