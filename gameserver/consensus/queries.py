from collections import Counter
from dataclasses import dataclass

from django.contrib.auth.models import AnonymousUser
from django.db.models import Count, QuerySet

from gameserver.accounts.models import User
from gameserver.consensus.models import Consensus, Status
from gameserver.game.access import practised_by
from gameserver.questions.models import MALARIA, Access, Project, Question, State


@dataclass(frozen=True)
class Progress:
    """How many of a question's pictures have each status."""

    waiting: int
    sure: int
    unsure: int
    decided: int

    @property
    def pictures(self) -> int:
        return self.waiting + self.finished

    @property
    def finished(self) -> int:
        """Those that want no more votes."""
        return self.sure + self.unsure + self.decided


def pictures_of(question: str) -> QuerySet[Consensus]:
    return Consensus.objects.filter(pile__question=question)


def progress_of(question: str) -> Progress:
    counts = Counter(dict(pictures_of(question).values_list("status").annotate(Count("pk"))))
    return Progress(**{status: counts[status] for status in Status.values})


def open_questions(user: User | AnonymousUser) -> QuerySet[Question]:
    """Those with classes that can be played now. A stranger sees those that are open to all."""
    if isinstance(user, User):
        return practised_by(user).exclude(classes=[])
    projects = Project.objects.filter(access=Access.SITE, state=State.OPEN).exclude(pk=MALARIA)
    return (
        Question.objects.filter(project__in=projects).exclude(classes=[]).select_related("project")
    )
