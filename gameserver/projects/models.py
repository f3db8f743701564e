"""What an owner has uploaded. The project itself is in `questions`, and has one question."""

from django.db import models

from gameserver.cells.models import Cell
from gameserver.questions.models import Project

MOST_PICTURES = 50_000  # In one project, with its examples.
NAME_LENGTH = 500


def folder_of(project: str) -> str:
    return f"projects/{project}"


class Upload(models.Model):
    """A picture, table or zip that a worker has yet to read. It is deleted once read."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="uploads")
    is_examples = models.BooleanField()
    name = models.CharField(max_length=NAME_LENGTH)
    file = models.FileField(max_length=200)
    entries = models.PositiveIntegerField(help_text="The files in it.")
    entries_read = models.PositiveIntegerField(default=0)


class Problem(models.Model):
    """Why an uploaded file, or a row of a table, was left out. Kept until the owner clears it."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="problems")
    is_examples = models.BooleanField()
    name = models.CharField(max_length=NAME_LENGTH)
    reason = models.TextField()


class Picture(models.Model):
    """A file as it was uploaded. Files with the same pixels share a cell, and so one label."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="pictures")
    cell = models.ForeignKey(Cell, models.PROTECT, related_name="pictures")
    is_example = models.BooleanField()
    name = models.CharField(max_length=NAME_LENGTH, help_text="With its folders. Never a path.")
    archive = models.CharField(max_length=NAME_LENGTH, blank=True, help_text="The zip it came in.")
    file = models.FileField(max_length=200)
    given_class = models.CharField(
        max_length=NAME_LENGTH, blank=True, help_text="What an example's folder or table calls it."
    )
