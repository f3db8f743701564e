"""Badges reward care, never speed. They are read off a player's days, so nothing is stored."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from gameserver.game.models import Day

_FULL_DAY = 40  # Controls of each label, below which a day's rates are too much luck.
# A skill that chance does not reach. Without it, killing all would "find" parasites.
_LOOKING = 0.5


@dataclass(frozen=True)
class Badge:
    key: str
    name: str
    description: str
    icon: str
    value: int
    target: int

    @property
    def earned(self) -> bool:
        return self.value >= self.target


def badges_for(days: Sequence[Day], best_streak: int, has_passed_exam: bool) -> list[Badge]:
    attentive = [day for day in days if day.skill >= _LOOKING]
    found = sum(day.found for day in attentive)
    perfect = sum(day.perfect_frames for day in attentive)
    full = [day for day in days if min(day.infected_controls, day.healthy_controls) >= _FULL_DAY]
    rates = [(day.sensitivity or 0, day.specificity or 0) for day in full]
    sharp = any(sensitivity >= 0.95 and specificity >= 0.9 for sensitivity, specificity in rates)
    gentle = any(sensitivity >= 0.8 and specificity >= 0.99 for sensitivity, specificity in rates)
    table = [
        (
            "first_find",
            _("First find"),
            _("Find a parasite on a patient’s slide."),
            "ring",
            found,
            1,
        ),
        (
            "steady_hand",
            _("Steady hand"),
            _("Get every control right in 25 frames."),
            "target",
            perfect,
            25,
        ),
        (
            "sharp_eye",
            _("Sharp eye"),
            _(
                "In a day of about twenty frames or more, "
                "miss at most one infected control in twenty."
            ),
            "eye",
            sharp,
            1,
        ),
        (
            "do_no_harm",
            _("Do no harm"),
            _("In a day of about twenty frames or more, spare 99 healthy controls in 100."),
            "heart",
            gentle,
            1,
        ),
        (
            "ring_hunter",
            _("Ring hunter"),
            _("Find 100 parasites on patients’ slides."),
            "syringe",
            found,
            100,
        ),
        (
            "regular",
            _("Regular"),
            _("Meet the daily goal seven days running."),
            "flame",
            best_streak,
            7,
        ),
        ("graduate", _("Graduate"), _("Pass the practice exam."), "medal", has_passed_exam, 1),
    ]
    return [
        Badge(key, name, description, icon, min(int(value), target), target)
        for key, name, description, icon, value, target in table
    ]
