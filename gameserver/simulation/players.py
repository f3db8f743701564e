from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Protocol

import requests

from fusion.simulated import Strategy, Voter
from gameserver.accounts.models import User
from gameserver.accounts.tokens import issue_token
from gameserver.questions.models import THIN
from gameserver.simulation.client import Client


class Reader(Protocol):
    def read(self, voter: Voter, key: str, strategy: Strategy) -> Sequence[str]:
        """How this voter answers the frame."""


@dataclass
class SimulatedPlayer:
    """Plays through the HTTP API as a browser does: deal, image, answer."""

    user: User
    client: Client
    voter: Voter
    eyes: Reader
    strategy: Strategy = "honest"
    question: str = THIN

    @classmethod
    def join(cls, address: str, number: int, voter: Voter, eyes: Reader) -> "SimulatedPlayer":
        # With no password, nobody can sign in as them on a site that is kept.
        user = User.objects.create_user(f"simulated-{number:02}", is_simulated=True)
        return cls(user, Client(address, issue_token(user, "Simulation")[1]), voter, eyes)

    def pass_gate(self) -> None:
        while True:
            frame = self.client.post(
                "/api/v1/frames/", json={"mode": "gate", "question": self.question}
            )
            gate = self._answer(frame, "honest")["gate"]
            if gate["passed"]:
                return
            if gate["failed"]:
                self.client.post(f"/api/v1/gate/?question={self.question}")

    def take_frame(self) -> dict[str, Any] | None:
        """None if the server deals them none, as when they have been sent back to practice."""
        try:
            return dict(
                self.client.post(
                    "/api/v1/frames/", json={"mode": "play", "question": self.question}
                )
            )
        except requests.HTTPError as error:
            if error.response is not None and error.response.status_code == HTTPStatus.CONFLICT:
                return None
            raise

    def answer(self, frame: dict[str, Any]) -> None:
        self._answer(frame, self.strategy)

    def _answer(self, frame: dict[str, Any], strategy: Strategy) -> Any:
        self.client.get(frame["image"])
        answers = self.eyes.read(self.voter, frame["id"], strategy)
        return self.client.post(f"/api/v1/frames/{frame['id']}/answer/", json={"answers": answers})
