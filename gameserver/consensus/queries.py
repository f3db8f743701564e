from collections import Counter
from dataclasses import dataclass

from django.contrib.auth.models import AnonymousUser
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from gameserver.accounts.models import User
from gameserver.cells.models import Cell, Pool
from gameserver.consensus.models import Consensus, Status
from gameserver.game.access import offered_to
from gameserver.questions.models import Access, Question, State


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
    is_offered = Q(project__access=Access.SITE)
    if isinstance(user, User):
        is_offered = Q(project__in=offered_to(user))
    examples = Cell.objects.filter(pool=Pool.TEACHING, question=OuterRef("pk"))
    questions = Question.objects.filter(is_offered, Exists(examples), project__state=State.OPEN)
    return questions.exclude(classes=[]).select_related("project").order_by("project__title")
