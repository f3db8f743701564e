"""What the clinic's endpoints share."""

from typing import Any

from django.shortcuts import get_object_or_404

from gameserver.accounts.access import Clinicians, user_of
from gameserver.accounts.models import Clinic
from gameserver.diagnosis.models import Reading
from gameserver.reports import queries
from gameserver.rest.http import Endpoint
from gameserver.slides.models import Image
from gameserver.slides.queries import all_images


class ClinicView(Endpoint):
    permission_classes = [Clinicians]

    def reading(self) -> Reading:
        """The slide that the address names. Another clinic's is as absent as one never made."""
        readings = queries.visible_readings(user_of(self.request))
        return get_object_or_404(readings, slide__pk=self.kwargs["id"])

    def clinic(self) -> Clinic:
        visible = queries.visible_clinics(user_of(self.request))
        return get_object_or_404(visible, pk=self.kwargs["id"])

    def reading_of_cell(self, cell: int) -> Reading:
        return queries.reading_with(self.reading(), cells__cell__pk=cell)

    def image(self, image: int, **conditions: Any) -> Image:
        """Of either film."""
        return get_object_or_404(all_images(self.reading().slide), pk=image, **conditions)
