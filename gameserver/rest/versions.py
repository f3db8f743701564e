"""Versions in the API. `gameserver.saving.versions` says what they are."""

from collections.abc import Callable
from typing import Any

from rest_framework import serializers

from gameserver.saving.versions import MAX_LENGTH, Fact, version_of


def version_field() -> serializers.CharField:
    return serializers.CharField(
        required=False,
        max_length=MAX_LENGTH,
        help_text="Send back the one you read, and the save answers 409 if it has changed since.",
    )


class VersionedSerializer(serializers.ModelSerializer):
    """Gives a row's version with it, and takes one back. List `version` in its fields."""

    facts_of: Callable[[Any], list[Fact]]
    version = version_field()

    def to_representation(self, instance: Any) -> dict[str, Any]:
        version = version_of(self.facts_of(instance))
        return {**super().to_representation(instance), "version": version}


class ChangeSerializer(serializers.Serializer):
    name = serializers.CharField(help_text="A field's name, or a cell's id.")
    label = serializers.CharField()  # type: ignore[assignment]
    value = serializers.JSONField(allow_null=True, help_text="What it is now.")
    text = serializers.CharField(help_text="The same in words.")
    version = serializers.CharField()
