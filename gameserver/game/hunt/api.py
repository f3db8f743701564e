"""The hunt's parts of a frame's answer and result."""

from rest_framework import serializers

from gameserver.game.hunt.choosing import PATCHES
from gameserver.game.hunt.taps import MOST_TAPS
from vision.patches import SIDE


def taps_field() -> serializers.ListField:
    place = serializers.IntegerField(min_value=0, max_value=SIDE - 1)
    tap = serializers.ListField(child=place, min_length=2, max_length=2)
    return serializers.ListField(
        child=serializers.ListField(child=tap, max_length=MOST_TAPS),
        max_length=PATCHES,
        required=False,
        help_text="In the hunt, in place of `answers`: each patch's taps, as [x, y] in its pixels.",
    )


class RevealedSerializer(serializers.Serializer):
    verdict = serializers.CharField(
        help_text="`found`, `missed` or `false_alarm`. A `hard` parasite and an `unclear` tap "
        "cost nothing."
    )
    x = serializers.IntegerField()
    y = serializers.IntegerField()


class HuntResultSerializer(serializers.Serializer):
    parasites = serializers.IntegerField(help_text="On the controls in play, or else on the patch.")
    found = serializers.IntegerField()
    false_alarms = serializers.IntegerField(help_text="In play, the first is not counted.")
    mistakes = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="The misread teaching spots' pictures.",
    )
    revealed = serializers.ListField(
        child=serializers.ListField(child=RevealedSerializer(), allow_null=True),
        help_text="For each patch. Null unless it is a teaching patch.",
    )
