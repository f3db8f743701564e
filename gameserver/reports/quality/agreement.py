"""How often second readings agree with the reports, by reader and by month."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

from django.utils import timezone

from gameserver.accounts.models import User
from gameserver.reports.models import Recheck, Ruling
from gameserver.reports.quality import answers
from gameserver.shares import Share


@dataclass
class Row:
    pairs: list[answers.Agreement] = field(default_factory=list)
    outvoted: int = 0  # Times that a third reader decided against this person.

    @property
    def shares(self) -> list[Share]:
        """On presence, species and count. A pair that cannot be compared on one is left out."""
        return [
            Share(point.count(True), len(point) - point.count(None))
            for point in zip(*self.pairs, strict=True)
        ]


def tables(seconds: Iterable[Recheck]) -> tuple[list[tuple[User, Row]], list[tuple[date, Row]]]:
    """A pair counts for both its readers, since it alone cannot say which of them was wrong."""
    by_reader: dict[User, Row] = defaultdict(Row)
    by_month: dict[date, Row] = defaultdict(Row)
    for each in seconds:
        if each.committed_at is None or each.first_reader is None:
            continue
        pair = answers.compare(answers.of_report(each.report), answers.of_recheck(each))
        month = timezone.localdate(each.report.signed_at).replace(day=1)
        for row in (by_reader[each.first_reader], by_reader[each.reader], by_month[month]):
            row.pairs.append(pair)
        by_reader[each.first_reader].outvoted += each.ruling == Ruling.OVERRULED
        by_reader[each.reader].outvoted += each.ruling == Ruling.UPHELD
    readers = sorted(by_reader.items(), key=lambda row: row[0].nickname_key)
    return readers, sorted(by_month.items(), key=lambda row: row[0], reverse=True)
