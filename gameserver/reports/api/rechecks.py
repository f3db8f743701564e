"""What a blind reader's pages send and fetch."""

from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from gameserver.accounts.access import user_of
from gameserver.cells.models import Tile
from gameserver.reports import queries
from gameserver.reports.api.base import ClinicView
from gameserver.reports.api.tallies import NewTallySerializer
from gameserver.reports.models import BlindBoard, Recheck
from gameserver.reports.quality import rechecks
from gameserver.rest.http import JPEG, REFUSED, FileView, image_response, validated


class TallyView(ClinicView):
    @extend_schema(request=NewTallySerializer, responses={204: None, **REFUSED})
    def post(self, request: Request, id: int) -> Response:
        """Save your own count of a slide that you are reading blind. Its page commits it."""
        recheck = get_object_or_404(rechecks.of_reader(user_of(request)), pk=id)
        counted = validated(NewTallySerializer, request.data)
        counted.pop("version", None)
        rechecks.save_tally(recheck, **counted)
        return Response(status=status.HTTP_204_NO_CONTENT)


class TileView(FileView, ClinicView):
    @extend_schema(operation_id="rechecks_tile", responses=JPEG)
    def get(self, request: Request, film: str, place: int, **route: Any) -> HttpResponse:
        """A cell of a blind reading, by its place: an id would betray a cell added by hand."""
        user = user_of(request)
        allowed = rechecks.of_reader(user)
        if user.may_manage:
            seen = queries.visible_readings(user).values("slide")
            allowed = allowed | Recheck.objects.filter(slide__in=seen)
        recheck = get_object_or_404(allowed, pk=route["id"])
        board = get_object_or_404(BlindBoard, recheck=recheck, film=film)
        if place >= len(board.cells):
            raise Http404
        return image_response(bytes(get_object_or_404(Tile, cell=board.cells[place]).jpeg))
