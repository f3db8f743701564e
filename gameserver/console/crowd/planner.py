"""How many votes a cell needs from the players that the site has today."""

from dataclasses import dataclass

from django.db.models import Avg, F

from fusion import planning
from fusion.calibration import Calibration
from fusion.reliability import DEFAULT_CROWD, Crowd
from gameserver.console.crowd.players import recent_skills
from gameserver.game.queries import current_fit

DEFAULT_PREVALENCE, DEFAULT_TARGET = 0.1, 0.02
LEAST, MOST = 0.001, 0.5  # Of either.
SIZES = (1, 2, 3, 5, 8, 12, 20, 30)
_DEFAULT_NOISE = 0.05  # That of a rate near 90% after some 35 controls of its class.
_DEVIATIONS_PER_INTERVAL = 2 * 1.96


@dataclass(frozen=True)
class Errors:
    """The share of cells that a crowd of one size calls wrongly, under each rule."""

    size: int
    calibrated: float
    map: float
    nmap: float
    amap: float


@dataclass(frozen=True)
class Outlook:
    crowd: Crowd
    calibration: Calibration
    noise: float
    plan: planning.Plan
    errors: list[Errors]

    @property
    def is_measured(self) -> bool:
        """False while the shipped defaults stand in for the site's own players."""
        return self.crowd != DEFAULT_CROWD


def outlook(prevalence: float = DEFAULT_PREVALENCE, target: float = DEFAULT_TARGET) -> Outlook:
    fit, noise = current_fit(), _noise()
    voters = planning.population(fit.crowd, noise)
    errors = [
        Errors(
            size,
            planning.calibrated_error(voters, size, prevalence, fit.calibration),
            *(
                planning.expected_error(voters, size, prevalence, rule)
                for rule in ("map", "nmap", "amap")
            ),
        )
        for size in SIZES
    ]
    plan = planning.plan(voters, prevalence, target, fit.calibration)
    return Outlook(fit.crowd, fit.calibration, noise, plan, errors)


def _noise() -> float:
    """How far a recent player's estimated rates are likely to lie from their true ones."""
    widths = (
        F("sensitivity_high") - F("sensitivity_low") + F("specificity_high") - F("specificity_low")
    )
    width = recent_skills().filter(is_informative=True).aggregate(mean=Avg(widths / 2))["mean"]
    return width / _DEVIATIONS_PER_INTERVAL if width else _DEFAULT_NOISE
