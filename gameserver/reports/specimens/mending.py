"""Mending an upload: taking an image off a slide, or cutting it again as the other kind."""

from django.core.files.base import ContentFile
from django.db import transaction
from django.utils.translation import gettext as _

from gameserver.accounts import audit
from gameserver.accounts.models import User
from gameserver.diagnosis import actions as diagnosis
from gameserver.diagnosis import removing
from gameserver.diagnosis.readings import judge_slide
from gameserver.questions.models import THICK, THIN
from gameserver.refusal import Refused
from gameserver.reports.notices import news
from gameserver.reports.specimens.uploading import add_files
from gameserver.slides import actions as slides
from gameserver.slides.models import Image, Kind
from gameserver.stages import twins


@transaction.atomic
def remove_image(actor: User, image: Image) -> None:
    """Erase an image and recount. A signed report stays as it is, as after any later change."""
    whole = slides.lock_live_slide(image.slide.whole_id)
    slide = slides.lock_slide(image.slide_id)
    if (current := slide.images.filter(pk=image.pk).first()) is None:
        raise Refused(_("This image has been removed."), "deleted")
    audit.record(actor, "slide.image_removed", whole, image=image.pk)
    removing.remove_image(slide, current)
    twins.follow(whole)
    judge_slide(slide.pk)
    if slide.part_of_id:
        news.films_changed(whole)


def move_to_other_film(actor: User, image: Image) -> None:
    """Have an image's kept picture cut for the film that it was not sent as."""
    if not image.picture:
        raise Refused(
            _("This image was not kept whole. Send it again as the other film."), "not_kept"
        )
    film = THIN if image.slide.question_id == THICK else THICK
    try:
        with image.picture.open("rb") as file:
            picture = ContentFile(file.read(), image.name)
    except FileNotFoundError as error:
        raise Refused(_("This image has been removed."), "deleted") from error
    add_files(actor, image.slide.part_of or image.slide, [picture], Kind.AUTO, film)
    remove_image(actor, image)


@transaction.atomic
def keep_on_its_film(actor: User, image: Image) -> None:
    slide = slides.lock_live_slide(image.slide.whole_id)
    Image.objects.filter(pk=image.pk).update(looks_like_other_film=False)
    audit.record(actor, "slide.film_confirmed", slide, image=image.pk)


def cut_again(actor: User, image: Image, kind: Kind) -> None:
    if image.slide.question_id == THICK:
        raise Refused(_("A thick film has only whole fields."), "thick_film")
    if slides.cut_again(actor, image, kind):
        diagnosis.await_cutting(image.slide)
