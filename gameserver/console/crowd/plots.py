"""The console's charts."""

import math
from collections.abc import Iterable, Sequence

from django.urls import reverse
from django.utils.translation import gettext as _

from gameserver.charts import Axis, Chart, Point, Series, Shape, percent_axis
from gameserver.console.crowd.control_accuracy import ControlScores
from gameserver.console.crowd.planner import Errors
from gameserver.console.crowd.players import Record
from gameserver.console.figures import percent
from gameserver.shares import Share

_LEAST_ERROR = 1e-4


def players_chart(records: Iterable[Record]) -> Chart | None:
    measured = [record for record in records if record.skill.controls_read]
    if not measured:
        return None
    counted = [record for record in measured if not record.is_flagged]
    groups: list[tuple[str, Shape, str, list[Record]]] = [
        (_("Player"), "circle", "info", [each for each in counted if not each.user.is_expert]),
        (_("Expert"), "diamond", "good", [each for each in counted if each.user.is_expert]),
        (_("Not counted"), "cross", "bad", [each for each in measured if each.is_flagged]),
    ]
    series = [
        Series(name, [_player_point(record) for record in members], shape, tone)
        for name, shape, tone, members in groups
    ]
    skills = [record.skill for record in measured]
    return Chart(
        _("Each player's estimated sensitivity against their specificity, with 95% intervals"),
        percent_axis(_("Estimated specificity"), min(each.specificity_low or 0 for each in skills)),
        percent_axis(_("Estimated sensitivity"), min(each.sensitivity_low or 0 for each in skills)),
        series,
    )


def _player_point(record: Record) -> Point:
    skill = record.skill
    title = _("%(name)s, estimated: sensitivity %(sensitivity)s, specificity %(specificity)s") % {
        "name": record.user.nickname,
        "sensitivity": percent(skill.sensitivity),
        "specificity": percent(skill.specificity),
    }
    return Point(
        skill.specificity or 0,
        skill.sensitivity or 0,
        title,
        (skill.specificity_low or 0, skill.specificity_high or 1),
        (skill.sensitivity_low or 0, skill.sensitivity_high or 1),
        reverse("console-player", args=[record.user.pk]),
    )


def calibration_chart(scores: ControlScores) -> Chart:
    points = [_share_point(band.expected, band.observed) for _low, _high, band in scores.bands]
    return Chart(
        _("The probability given to controls against the share that were infected"),
        percent_axis(_("Probability given")),
        percent_axis(_("Share infected")),
        [
            Series(_("Perfect"), [Point(0, 0), Point(1, 1)], "none", "guide", is_joined=True),
            Series(_("Controls"), points),
        ],
    )


def crowd_size_chart(scores: ControlScores) -> Chart:
    def points(rate: str, nudge: float) -> list[Point]:
        """Nudged apart, so that the two rates' intervals do not hide each other."""
        shares = [(size, getattr(calls, rate)) for size, calls in scores.by_size]
        return [_share_point(size * nudge, share) for size, share in shares if share]

    found, cleared = points("sensitivity", 1), points("specificity", 1.04)
    return Chart(
        _("Sensitivity and specificity on controls after each number of votes"),
        _votes_axis([size for size, _calls in scores.by_size]),
        percent_axis(_("Right"), min((each.y for each in found + cleared), default=1) * 0.9),
        [
            Series(_("Sensitivity"), found, "circle", "info", is_joined=True),
            Series(_("Specificity"), cleared, "square", "good", is_joined=True),
        ],
    )


def planner_chart(errors: Sequence[Errors], target: float) -> Chart:
    def curve(name: str, rule: str, shape: Shape, tone: str) -> Series:
        values = [(row.size, getattr(row, rule)) for row in errors]
        points = [Point(*at, percent(at[1], 2)) for at in values if at[1] >= _LEAST_ERROR]
        return Series(name, points, shape, tone, is_joined=True)

    sizes = [row.size for row in errors]
    worst = max(target, *(max(row.calibrated, row.nmap, row.amap) for row in errors))
    powers = range(round(math.log10(_LEAST_ERROR)), math.floor(math.log10(worst)) + 2)
    ticks = [(10.0**power, percent(10.0**power, max(-2 - power, 0))) for power in powers]
    goal = [Point(sizes[0], target), Point(sizes[-1], target)]
    return Chart(
        _("The expected error for each size of crowd"),
        _votes_axis(sizes),
        Axis(_("Cells called wrongly"), ticks, is_log=True),
        [
            Series(_("Target"), goal, "none", "guide", is_joined=True),
            curve(_("With shared errors"), "calibrated", "circle", "info"),
            curve(_("Independent, NMAP"), "nmap", "square", "good"),
            curve(_("Independent, AMAP"), "amap", "diamond", "warn"),
        ],
    )


def _votes_axis(sizes: Sequence[int]) -> Axis:
    ticks = [(size, str(size)) for size in sizes]
    return Axis(_("Votes on a cell"), ticks, is_log=True, margin=0.04)


def _share_point(x: float, share: Share) -> Point:
    title = _("%(count)s of %(total)s") % vars(share)
    return Point(x, share.value or 0, title, y_interval=(share.low, share.high))
