"""A slide's images: what became of each, removing one, and cutting one again."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from gameserver.accounts.access import user_of
from gameserver.accounts.rates import UploadRate
from gameserver.reports.api import serializers as out
from gameserver.reports.api.base import ClinicView
from gameserver.reports.specimens import mending
from gameserver.rest.http import REFUSED, validated
from gameserver.rest.paging import Pages
from gameserver.slides.models import Kind
from gameserver.slides.queries import images_of, with_overlaps


class CutAgainSerializer(serializers.Serializer):
    kind = serializers.ChoiceField([Kind.CROP.value, Kind.FIELD.value])


class ImagesView(ClinicView):
    pagination_class = Pages

    @extend_schema(responses=out.ImageSerializer(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """What became of each image, those inside zips included."""
        page = with_overlaps(self.paginate_queryset(images_of(self.reading().slide)) or [])
        return self.get_paginated_response(out.ImageSerializer(page, many=True).data)


class ImageView(ClinicView):
    @extend_schema(responses={204: None, **REFUSED})
    def delete(self, request: Request, image: int, **_: Any) -> Response:
        """Erase an image and recount. Cells that another image shows too stay on the slide."""
        found = self.image(image)
        mending.remove_image(user_of(request), found)
        return Response(status=status.HTTP_204_NO_CONTENT)


class CutAgainView(ClinicView):
    throttle_classes = [UploadRate]

    @extend_schema(request=CutAgainSerializer, responses={202: None, **REFUSED})
    def post(self, request: Request, image: int, **_: Any) -> Response:
        """Cut an image that has a `picture` again. If that gives cells, a new image replaces it."""
        found = self.image(image)
        kind = Kind(validated(CutAgainSerializer, request.data)["kind"])
        mending.cut_again(user_of(request), found, kind)
        return Response(status=status.HTTP_202_ACCEPTED)


class MoveView(ClinicView):
    throttle_classes = [UploadRate]

    @extend_schema(request=None, responses={202: None, **REFUSED})
    def post(self, request: Request, image: int, **_: Any) -> Response:
        """Move an image that has a `picture` to the other film. It loses its reviews."""
        mending.move_to_other_film(user_of(request), self.image(image))
        return Response(status=status.HTTP_202_ACCEPTED)
