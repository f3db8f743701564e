"""What the console's endpoints share."""

from typing import Any

from rest_framework import serializers
from rest_framework.response import Response

from gameserver.accounts.access import Admins
from gameserver.rest.http import Endpoint
from gameserver.rest.paging import Pages


class AdminView(Endpoint):
    permission_classes = [Admins]


class AdminList(AdminView):
    pagination_class = Pages

    def listing(self, rows: Any, serializer: type[serializers.Serializer]) -> Response:
        page = self.paginate_queryset(rows) or []
        context = {"request": self.request}
        return self.get_paginated_response(serializer(page, many=True, context=context).data)


class TextSearchSerializer(serializers.Serializer):
    q = serializers.CharField(default="", allow_blank=True, max_length=150)


class ShareSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    total = serializers.IntegerField()
    value = serializers.FloatField(allow_null=True, help_text="Null if the total is 0.")
    low = serializers.FloatField(help_text="The exact 95% interval.")
    high = serializers.FloatField()


class ConfusionSerializer(serializers.Serializer):
    sensitivity = ShareSerializer()
    specificity = ShareSerializer()
    ppv = ShareSerializer()
    accuracy = ShareSerializer()
