"""Pixels, for those who may see the slide."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from gameserver.cells.models import Tile
from gameserver.reports.api.base import ClinicView
from gameserver.rest.http import JPEG, FileView, image_response
from gameserver.slides import pictures
from gameserver.slides.models import Kind


class TileView(FileView, ClinicView):
    @extend_schema(responses=JPEG)
    def get(self, request: Request, cell: int, **_: Any) -> HttpResponse:
        """The cell as players see it."""
        tile = get_object_or_404(
            Tile, cell__pk=cell, cell__place__slide=self.reading_of_cell(cell).slide
        )
        return image_response(bytes(tile.jpeg))


class SurroundingsView(FileView, ClinicView):
    @extend_schema(responses=JPEG)
    def get(self, request: Request, cell: int, **_: Any) -> HttpResponse:
        """The part of its field around the cell. A crop has none."""
        in_fields = self.reading_of_cell(cell).slide.cells.filter(image__kind=Kind.FIELD)
        return image_response(pictures.surroundings(get_object_or_404(in_fields, cell__pk=cell)))


class PictureView(FileView, ClinicView):
    @extend_schema(responses=JPEG)
    def get(self, request: Request, image: int, **_: Any) -> HttpResponse:
        """A field, upright and without metadata. A very large one is scaled down."""
        field = self.image(image, picture__gt="")
        return image_response(pictures.whole(field))


class ThumbnailView(FileView, ClinicView):
    @extend_schema(responses=JPEG)
    def get(self, request: Request, image: int, **_: Any) -> HttpResponse:
        """A small picture of a field."""
        field = self.image(image, picture__gt="")
        return image_response(pictures.thumbnail(field))
