"""Mending an upload: taking an image off a slide, or cutting it again as the other kind."""

from django.db import transaction
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.models import User
from gameserver.diagnosis import actions as diagnosis
from gameserver.diagnosis import removing
from gameserver.diagnosis.readings import judge_slide
from gameserver.refusal import Refused
from gameserver.slides import actions as slides
from gameserver.slides.models import Image, Kind


@transaction.atomic
def remove_image(actor: User, image: Image) -> None:
    """Erase an image and recount. A signed report stays as it is, as after any later change."""
    slide = slides.lock_live_slide(image.slide_id)
    if (current := slide.images.filter(pk=image.pk).first()) is None:
        raise Refused(_("This image has been removed."), "deleted")
    audit.record(actor, "slide.image_removed", slide, image=image.pk)
    removing.remove_image(slide, current)
    judge_slide(slide.pk)


def cut_again(actor: User, image: Image, kind: Kind) -> None:
    if slides.cut_again(actor, image, kind):
        diagnosis.await_cutting(image.slide)
