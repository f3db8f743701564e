from django.db import models

from gameserver.accounts.models import User


class SentForm(models.Model):
    """A form that has been acted on. What was typed into it is not kept."""

    digest = models.CharField(max_length=64, primary_key=True)
    browser = models.CharField(max_length=64, help_text="A digest of its CSRF cookie.")
    at = models.DateTimeField(auto_now_add=True)
    location = models.TextField(help_text="The page that it led to.")
    signed_in = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
