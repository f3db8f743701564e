"""What the clinic's endpoints share."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework.generics import GenericAPIView

from gameserver.accounts.access import Clinicians, user_of
from gameserver.accounts.http import RefusalSerializer
from gameserver.diagnosis.models import Reading
from gameserver.reports import queries

REFUSED = {409: RefusalSerializer}
MAX_ID = 2**63 - 1


class ClinicView(GenericAPIView):
    permission_classes = [Clinicians]
    pagination_class: Any = None

    def get_queryset(self) -> QuerySet[Any]:
        return Reading.objects.none()  # Only the schema asks, to learn the type of `id`.

    def reading(self) -> Reading:
        """The slide that the address names. Another clinic's is as absent as one never made."""
        readings = queries.visible_readings(user_of(self.request))
        return get_object_or_404(readings, slide__pk=self.kwargs["id"])
