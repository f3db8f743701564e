from django.core.files.base import ContentFile

from gameserver.diagnosis.readings import judge_slide
from gameserver.diagnosis.removing import remove_cells
from tests.reports.lab import api
from tests.vision.films import view
from tests.vision.smears import saved


def photograph(name="a.png", pixels=None, **which):
    pixels = view(**which) if pixels is None else pixels.copy()
    return ContentFile(saved(pixels, "JPEG" if name.endswith("jpg") else "PNG"), name)


def images(lab, slide):
    return {each["file"]: each for each in lab.get(slide, "images/")["results"]}


def cell_count(lab, slide):
    return lab.get(slide)["result"]["cells"]


def remove(lab, slide, name):
    return lab.owner.delete(api(slide, f"images/{images(lab, slide)[name]['id']}/"))


def overlook(slide, cell):
    """As if the cutter had missed it."""
    remove_cells(slide, [cell.pk])
    judge_slide(slide.pk)
    return cell
