"""A site of simulated players that drives `fusion` as the server does, without a database.

Play goes in rounds. Every player is dealt a frame before any answers, as in a rush. Then their
controls update their tallies, and today's weights are applied to all the votes they have cast,
which reopens the cells of a player who has collapsed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fusion import prevalence, reliability, simulated, stopping
from fusion.calibration import DEFAULT_CALIBRATION, fit_calibration
from fusion.rules import DEFAULT_RULE, vote_weights

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

PLAYERS = 20
CONTROLS = 3000
POSITIVE_CONTROLS = 0.45
CELLS_A_FRAME, CONTROLS_A_FRAME, FROM_PANEL = 19, 5, 2
REFIT_AT_GROWTH = 1.25
SITES = {"established": "An established site", "new": "A new site's first slide"}


@dataclass(frozen=True)
class Reading:
    """A finished slide. `full_evidence` is what every player's honest vote would have given."""

    truth: Bools
    evidence: Floats
    full_evidence: Floats
    votes: int
    for_expert: int
    estimate: prevalence.Estimate


class Site:
    def __init__(self, seed: int, *, established: bool) -> None:
        """At an established site, every control has already had a vote from every player."""
        self.rng = np.random.default_rng(seed)
        self.players = simulated.draw_voters(PLAYERS, self.rng)
        self.crowd, self.calibration = reliability.DEFAULT_CROWD, DEFAULT_CALIBRATION
        self.tallies = [reliability.Tally()] * PLAYERS
        self._truth = self.rng.random(CONTROLS) < POSITIVE_CONTROLS
        self._signals = simulated.draw_signals(self._truth, self.rng)
        self._seen = np.zeros((PLAYERS, CONTROLS), dtype=np.bool_)
        self._latest = [np.zeros((2, 0), dtype=np.bool_)] * PLAYERS
        self._log: list[NDArray[np.intp]] = []
        self._answered = self._fitted_at = 0
        if established:
            for player in range(PLAYERS):
                self._answer(player, self.rng.permutation(CONTROLS), "honest")
            # Votes arrive from all players in turn, not from one after another.
            self._log = [self.rng.permutation(np.hstack(self._log), axis=1)]
            self._refit()

    def replace_with_newcomer(self, player: int) -> None:
        self._latest[player] = np.zeros((2, 0), dtype=np.bool_)
        self.tallies[player] = reliability.Tally()

    def read(
        self,
        truth: Bools,
        cheats: Mapping[int, simulated.Strategy] | None = None,
        from_round: int = 0,
    ) -> Reading:
        """Read a slide to its end. From `from_round` on, the players in `cheats` stop looking."""
        signals = simulated.draw_signals(truth, self.rng)
        honest = np.array([player.answer(signals, self.rng) for player in self.players])
        said, cast = honest.copy(), np.zeros_like(honest)
        rounds = 0
        while True:
            evidence, informative = self._evidence(said, cast)
            found = prevalence.estimate(evidence, calibrated=self.calibration.calibrated)
            wanted = stopping.votes_wanted(
                evidence,
                informative,
                cast.sum(0),
                found.prior,
                calibration=self.calibration,
                crowd=self.crowd,
            )
            frames = self._deal(wanted, cast)
            if not frames:
                break
            for player, cells in frames.items():
                strategy = (
                    (cheats or {}).get(player, "honest") if rounds >= from_round else "honest"
                )
                if strategy != "honest":
                    said[player, cells] = self.players[player].answer(
                        signals[cells], self.rng, strategy
                    )
                cast[player, cells] = True
                self._answer(player, self._choose_controls(player), strategy)
            if self._answered >= REFIT_AT_GROWTH * self._fitted_at:
                self._refit()
            rounds += 1
        full_evidence, _ = self._evidence(honest, np.ones_like(cast))
        unsure = ~stopping.is_sure(evidence, informative, found.prior)
        return Reading(truth, evidence, full_evidence, int(cast.sum()), int(unsure.sum()), found)

    def _evidence(self, said: Bools, cast: Bools) -> tuple[Floats, Floats]:
        positive, negative = np.array(
            [vote_weights(DEFAULT_RULE, tally, self.crowd) for tally in self.tallies]
        ).T
        informative = (positive != 0).astype(np.float64) @ cast
        total = positive @ (cast & said) + negative @ (cast & ~said)
        return self.calibration.evidence(total, informative), informative

    def _deal(self, wanted: NDArray[np.intp], cast: Bools) -> dict[int, NDArray[np.intp]]:
        """Each player's slide cells. One who is not informative plays on with controls alone."""
        frames, benched = {}, {}
        for player in self.rng.permutation(PLAYERS).tolist():
            if not reliability.rates(self.tallies[player], self.crowd).informative:
                benched[player] = np.zeros(0, dtype=np.intp)
            elif len(cells := np.flatnonzero((wanted > 0) & ~cast[player])[:CELLS_A_FRAME]):
                frames[player] = cells
                wanted[cells] -= 1
        return frames | benched if frames else {}

    def _choose_controls(self, player: int) -> NDArray[np.intp]:
        """The panel is the first controls that this player has yet to see, so it rotates."""
        unseen = np.flatnonzero(~self._seen[player])
        if len(unseen) < CONTROLS_A_FRAME:
            return self.rng.integers(CONTROLS, size=CONTROLS_A_FRAME)
        others = self.rng.choice(unseen[FROM_PANEL:], CONTROLS_A_FRAME - FROM_PANEL, replace=False)
        return np.concatenate([unseen[:FROM_PANEL], others])

    def _answer(
        self, player: int, controls: NDArray[np.intp], strategy: simulated.Strategy
    ) -> None:
        answers = self.players[player].answer(self._signals[controls], self.rng, strategy)
        latest = np.hstack([self._latest[player], [self._truth[controls], answers]])
        self._latest[player] = latest[:, -reliability.MEMORY :]
        self.tallies[player] = reliability.tally(*self._latest[player])
        self._seen[player, controls] = True
        self._log.append(np.array([controls, np.full(len(controls), player), answers]))
        self._answered += len(controls)

    def _refit(self) -> None:
        self._log = [np.hstack(self._log)]
        control, player, answer = self._log[0]
        self.crowd = reliability.fit_crowd(self.tallies)
        self.calibration = fit_calibration(
            control, player, answer, self._truth[control], crowd=self.crowd
        )
        self._fitted_at = self._answered


def slide(cells: int, infected: int, rng: np.random.Generator) -> Bools:
    return rng.permutation(cells) < infected


@dataclass(frozen=True)
class Score:
    """In percent, but for `votes`, which is per cell."""

    accuracy: float
    sensitivity: float
    votes: float
    for_expert: float

    @classmethod
    def of(cls, readings: Sequence[Reading], *, all_votes: bool = False) -> "Score":
        truth = np.concatenate([reading.truth for reading in readings])
        called = np.concatenate(
            [
                stopping.p_positive(r.full_evidence if all_votes else r.evidence, r.estimate.prior)
                >= 0.5
                for r in readings
            ]
        )
        return cls(
            100 * float((called == truth).mean()),
            100 * float(called[truth].mean()),
            sum(reading.votes for reading in readings) / len(truth),
            100 * sum(reading.for_expert for reading in readings) / len(truth),
        )
