from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from fusion.calibration import Calibration
from fusion.prevalence import Estimate
from fusion.screening import Screening
from fusion.stopping import Policy
from gameserver.accounts.models import Clinic, Hybrid
from gameserver.cells.models import Cell
from gameserver.game.models import CrowdFit
from gameserver.slides.models import Slide
from gameserver.stored import StoredForm

ESTIMATE = StoredForm(Estimate)
SCREENING = StoredForm(Screening)


class Method(models.Model):
    """The rule, settings and model behind a decision. Never changed, and shared by many."""

    fit = models.ForeignKey(CrowdFit, models.PROTECT, related_name="+")
    sure = models.FloatField()
    min_votes = models.PositiveSmallIntegerField(default=2)
    vote_cap = models.PositiveSmallIntegerField()
    min_cells = models.PositiveIntegerField()
    hybrid = models.CharField(max_length=8, choices=Hybrid)
    audit_share = models.FloatField()
    machine_version = models.BigIntegerField(null=True, help_text="The model that gave the scores.")
    threshold = models.FloatField(null=True, help_text="The machine clears cells scored below it.")
    drawn_controls = models.BooleanField(help_text="Players were weighed on drawn cells.")

    @property
    def rule(self) -> str:
        return self.fit.rule

    @property
    def policy(self) -> Policy:
        return Policy(sure=self.sure, cap=self.vote_cap, min_votes=self.min_votes)

    @property
    def calibration(self) -> Calibration:
        return self.fit.calibration

    @property
    def trusts_machine(self) -> bool:
        """Whether the machine's scores are evidence. If not, they only set the order of reading."""
        if self.machine_version is None:
            return False
        return self.hybrid == Hybrid.PAPER or self.threshold is not None

    @property
    def is_calibrated(self) -> bool:
        fitted = self.calibration
        enough = fitted.joint_calibrated if self.trusts_machine else fitted.calibrated
        return enough and not self.drawn_controls


class Phase(models.TextChoices):
    EMPTY = "empty", _("No cells")
    CUTTING = "cutting", _("Finding cells")
    READING = "reading", _("Being read")
    FINISHED = "finished", _("Finished")


class Ending(models.TextChoices):
    COMPLETE = "complete", _("Every cell has had the votes that it needs.")
    PRECISE = "precise", _("The count is precise enough, so the remaining cells were left unread.")
    NO_READERS = "no_readers", _("No player is left who has not read its unsure cells.")
    CLOSED = "closed", _("Reading stopped at the deadline or at signing.")


class Reading(models.Model):
    """Where a slide stands. Derived, apart from `reads_until`."""

    slide = models.OneToOneField(Slide, models.CASCADE, primary_key=True, related_name="reading")
    clinic = models.ForeignKey(Clinic, models.CASCADE, related_name="+")
    reads_until = models.DateTimeField(null=True, help_text="Empty for no deadline.")
    phase = models.CharField(max_length=8, choices=Phase, default=Phase.EMPTY, db_index=True)
    ending = models.CharField(max_length=10, choices=Ending, blank=True)
    finished_at = models.DateTimeField(null=True)
    method = models.ForeignKey(Method, models.PROTECT, null=True, related_name="+")
    verdict = models.CharField(max_length=12, default="too_few")
    estimate_values = models.JSONField(null=True)
    screening_values = models.JSONField(
        null=True, help_text="Empty before the first review, and once the crowd has its own result."
    )
    is_screened = models.BooleanField(default=False, help_text="The result is the screening's.")
    planned_at = models.PositiveIntegerField(
        default=0, help_text="How many cells had been checked when the next page was last chosen."
    )
    cells_seen = models.PositiveIntegerField(default=0, help_text="By a player or a reviewer.")
    cell_counts = models.JSONField(default=dict, help_text="By the cells' status.")
    votes = models.PositiveIntegerField(default=0)
    votes_wanted = models.PositiveIntegerField(default=0, help_text="At least this many more.")
    confirmed = models.PositiveIntegerField(default=0, help_text="Infected, by a person's review.")
    judged_at = models.DateTimeField(null=True)
    rank = models.BigIntegerField(default=0, help_text="Its place on the worklist, lowest first.")

    # Work that is owed.
    check_at = models.DateTimeField(null=True, db_index=True)
    scored_with = models.BigIntegerField(null=True)
    needs_scores = models.BooleanField(default=False)
    needs_summing = models.BooleanField(default=False, help_text="Its cells are ahead of this row.")
    recounted = models.JSONField(default=list, help_text="Those cells, if votes have moved them.")
    has_news = models.BooleanField(
        default=False, help_text="It has finished, or its result has changed since."
    )

    class Meta:
        indexes = [
            models.Index(fields=["rank"], name="worklist"),
            models.Index(fields=["clinic", "rank"], name="worklist_of_clinic"),
            models.Index(fields=["slide"], condition=Q(needs_scores=True), name="slides_to_score"),
            models.Index(fields=["slide"], condition=Q(needs_summing=True), name="slides_to_sum"),
            models.Index(fields=["slide"], condition=Q(has_news=True), name="slides_with_news"),
        ]

    @property
    def estimate(self) -> Estimate | None:
        return ESTIMATE.load(self.estimate_values) if self.estimate_values else None

    @property
    def screening(self) -> Screening | None:
        return SCREENING.load(self.screening_values) if self.screening_values else None

    def set_figures(self, estimate: Estimate, screening: Screening | None) -> None:
        self.estimate_values = ESTIMATE.dump(estimate)
        self.screening_values = SCREENING.dump(screening) if screening else None


class Status(models.TextChoices):
    WAITING = "waiting", _("Waiting for votes")
    SURE = "sure", _("Settled by players")
    EXPERT = "expert", _("Settled by experts")
    MACHINE = "machine", _("Settled by the machine")
    REVIEWED = "reviewed", _("Reviewed")
    UNSURE = "unsure", _("Unsure")
    UNREAD = "unread", _("Not read")
    REJECTED = "rejected", _("Not a readable red cell")


class Diagnosis(models.Model):
    """Where one cell of a slide stands. Derived.

    Its probability also depends on the slide's prevalence, which moves with every frame, so it is
    worked out when asked for: see `queries.diagnoses_of`.
    """

    cell = models.OneToOneField(Cell, models.PROTECT, primary_key=True, related_name="diagnosis")
    slide = models.ForeignKey(Slide, models.CASCADE, related_name="diagnoses")

    votes = models.PositiveSmallIntegerField(default=0, help_text="Abstentions included.")
    infected_votes = models.PositiveSmallIntegerField(default=0)
    healthy_votes = models.PositiveSmallIntegerField(default=0)
    flags = models.PositiveSmallIntegerField(default=0, help_text="A bad crop, or not a red cell.")
    informative_votes = models.PositiveSmallIntegerField(default=0)
    weight_sum = models.FloatField(default=0)
    experts_infected = models.PositiveSmallIntegerField(default=0)
    experts_healthy = models.PositiveSmallIntegerField(default=0)
    ballots = models.JSONField(default=list, help_text="Each vote as [player, answer, weight].")

    status = models.CharField(max_length=8, choices=Status, default=Status.WAITING)
    infected = models.BooleanField(null=True, help_text="Empty while nothing is known.")
    evidence = models.FloatField(null=True, help_text="The calibrated log-likelihood ratio.")
    suspicion = models.FloatField(
        default=0, help_text="For ranking only: the evidence, with an untrusted machine's too."
    )
    ranking = models.FloatField(
        null=True, help_text="Orders the screening. Empty for a cell that a reviewer marked."
    )
    sample = models.PositiveSmallIntegerField(
        default=0, help_text="The page of a heavy slide's sample that it is on, or 0."
    )
    method = models.ForeignKey(
        Method, models.PROTECT, null=True, related_name="+", db_index=False, db_constraint=False
    )
