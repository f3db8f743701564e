"""Rounds of teaching cells that were drawn ahead: gates, classes' papers and puzzles."""

from datetime import timedelta

from django.utils import timezone

from gameserver.game.models import Assignment, GateAttempt, Outcome, Puzzle


def take_out_of_rounds(question: str, cell: int) -> None:
    """An erased cell would show as a black square, and be marked all the same."""
    running = GateAttempt.objects.filter(skill__question=question, outcome=Outcome.PLAYING)
    spoiled = [each.pk for each in running if cell in dict(each.cells)]
    running.filter(pk__in=spoiled).update(outcome=Outcome.ABANDONED)

    for assignment in Assignment.objects.filter(question=question):
        if paper := [each for each in assignment.paper if each[0] != cell]:
            Assignment.objects.filter(pk=assignment.pk).update(paper=paper)

    yesterday = timezone.localdate() - timedelta(days=1)
    for puzzle in Puzzle.objects.filter(question=question, date__gte=yesterday):
        if cell in (cells := [slot[0] for slot in puzzle.layout]) and len(cells) > 1:
            del puzzle.layout[cells.index(cell)]
            puzzle.save(update_fields=["layout"])
            for solution in puzzle.solutions.all():
                del solution.answers[cells.index(cell)]
                solution.save(update_fields=["answers"])
