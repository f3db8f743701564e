"""The machine's versions and audits, and the library."""

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from gameserver.accounts.access import user_of
from gameserver.cells.models import Cell, Pool
from gameserver.cells.queries import tiles_of
from gameserver.console.api.base import AdminList, AdminView, ShareSerializer
from gameserver.console.machine import library, machine_audits
from gameserver.machine import actions, fetching
from gameserver.machine.models import LibraryFetch, TrainedModel
from gameserver.machine.queries import versions
from gameserver.rest.http import JPEG, MAX_ID, REFUSED, FileView, image_response, validated


class ModelVersionSerializer(serializers.ModelSerializer):
    class Meta:
        model = TrainedModel
        fields = [
            *("id", "clinic", "is_drawn", "classifier", "state", "created_at"),
            *("infected", "healthy", "patients", "by_patient", "figures"),
        ]


class ClinicAuditSerializer(serializers.Serializer):
    clinic = serializers.IntegerField(source="clinic.pk")
    name = serializers.CharField(source="clinic.name")
    confirmed = serializers.IntegerField(help_text="Parasites, on which its threshold rests.")
    is_clearing = serializers.BooleanField(help_text="On the clinic's latest slide.")
    audited = serializers.IntegerField(help_text="Cleared cells that went to people anyway.")
    misses = ShareSerializer(help_text="Confirmed parasites among the audited cells checked.")
    suspected = serializers.IntegerField(help_text="Infected to players, and not yet reviewed.")


class PoolSizeSerializer(serializers.Serializer):
    pool = serializers.CharField()
    infected = serializers.IntegerField()
    healthy = serializers.IntegerField()
    drawn = serializers.IntegerField(help_text="Apart from the real cells.")


class LibraryFetchSerializer(serializers.ModelSerializer):
    class Meta:
        model = LibraryFetch
        fields = ["is_owed", "stage", "done", "total", "problem", "loaded_at"]


class DoubtfulCellSerializer(serializers.ModelSerializer):
    infected = serializers.BooleanField(source="reference", help_text="The label in doubt.")

    class Meta:
        model = Cell
        fields = ["id", "name", "infected", "machine_evidence"]


def _cell_ids(meaning: str) -> serializers.ListField:
    cell = serializers.IntegerField(min_value=1, max_value=MAX_ID)
    return serializers.ListField(child=cell, max_length=500, default=list, help_text=meaning)


class SettlementSerializer(serializers.Serializer):
    confirm = _cell_ids("These keep their labels and become controls.")
    retire = _cell_ids("These leave the library.")

    def validate(self, attrs: dict[str, list[int]]) -> dict[str, list[int]]:
        if set(attrs["confirm"]) & set(attrs["retire"]):
            raise serializers.ValidationError(_("A cell cannot be both confirmed and retired."))
        return attrs


class VersionsView(AdminList):
    @extend_schema(responses=ModelVersionSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Every model that was trained, newest first."""
        return self.listing(versions(), ModelVersionSerializer)


class TrainView(AdminView):
    @extend_schema(request=None, responses={202: None, **REFUSED})
    def post(self, request: Request) -> Response:
        """Ask the workers to train the site's model again."""
        actions.request_training(user_of(request))
        return Response(status=status.HTTP_202_ACCEPTED)


class ActivateView(AdminView):
    @extend_schema(request=None, responses={200: ModelVersionSerializer, **REFUSED})
    def post(self, request: Request, id: int) -> Response:
        """Put a version in use."""
        model = get_object_or_404(versions(), pk=id)
        actions.activate(model, user_of(request))
        return Response(ModelVersionSerializer(model).data)


class RollBackView(AdminView):
    @extend_schema(request=None, responses={200: ModelVersionSerializer, **REFUSED})
    def post(self, request: Request, id: int) -> Response:
        """Withdraw the version in use, and go back to the one before."""
        model = get_object_or_404(versions(), pk=id)
        actions.roll_back(model, user_of(request))
        return Response(ModelVersionSerializer(model).data)


class AuditsView(AdminList):
    @extend_schema(responses=ClinicAuditSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The machine's audited misses at each clinic."""
        return self.listing(machine_audits.audits(), ClinicAuditSerializer)


class PoolsView(AdminView):
    @extend_schema(responses=PoolSizeSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The size of each of the library's pools."""
        return Response(PoolSizeSerializer(library.pools(), many=True).data)


class FetchView(AdminView):
    @extend_schema(responses=LibraryFetchSerializer)
    def get(self, request: Request) -> Response:
        """How far the site is with getting NLM's library."""
        return Response(LibraryFetchSerializer(LibraryFetch.current()).data)

    @extend_schema(request=None, responses={202: LibraryFetchSerializer, **REFUSED})
    def post(self, request: Request) -> Response:
        """Ask a worker to download and load it, or to try again."""
        fetching.request(user_of(request))
        fetch = LibraryFetchSerializer(LibraryFetch.current())
        return Response(fetch.data, status=status.HTTP_202_ACCEPTED)


class DoubtsView(AdminList):
    @extend_schema(responses=DoubtfulCellSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Library cells whose labels are in doubt, the likeliest to be right first."""
        return self.listing(library.doubtful_cells(), DoubtfulCellSerializer)

    @extend_schema(request=SettlementSerializer, responses={204: None, **REFUSED})
    def post(self, request: Request) -> Response:
        """Confirm or retire some of them."""
        library.settle_doubts(user_of(request), **validated(SettlementSerializer, request.data))
        return Response(status=status.HTTP_204_NO_CONTENT)


class LibraryTileView(AdminView, FileView):
    @extend_schema(responses=JPEG)
    def get(self, request: Request, id: int) -> HttpResponse:
        """The picture of a library cell."""
        cell = get_object_or_404(Cell.objects.exclude(pool=Pool.NONE), pk=id)
        if tile := tiles_of([cell.pk]).get(cell.pk):
            return image_response(tile)
        raise Http404
