from django.db import models
from django.utils import timezone


class Failure(models.Model):
    """Work that raised. It is retried with growing pauses, then stops until an admin retries it."""

    task = models.CharField(max_length=100)
    key = models.BigIntegerField()
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField()
    failed_at = models.DateTimeField(auto_now=True)
    retry_at = models.DateTimeField(null=True, help_text="Empty once it has stopped.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "key"], name="one_failure_per_job")]

    @property
    def is_held_back(self) -> bool:
        return self.retry_at is None or self.retry_at > timezone.now()
