"""Trained networks, ready to play. The policy scores each legal play, so no layer spans the action space."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bigtwo_agents.neural.dense import Dense, Layers, as_rows
from bigtwo_agents.neural.features import Choices
from bigtwo_agents.neural.files import Arrays, within

NetworkMaker = Callable[[int, int], Any]  # Makes a torch module from the numbers of seat features and play features.


class PolicyLayers:
    """Our own policy network: layers over the seat, plus a linear map of the play, and then layers to a logit."""

    def __init__(self, weights: Arrays) -> None:
        self._seat, self._logit = Layers(within("seat", weights)), Layers(within("logit", weights))
        self._play = Dense.of(weights["play.weight"])
        if not self._seat.outputs == self._play.outputs == self._logit.inputs:
            raise ValueError("the sizes of its layers do not match")

    def logits(self, choices: Choices) -> np.ndarray:
        seats = self._seat.padded(as_rows(choices.seats, self._seat.inputs))
        joint = self._play.added_to(seats, choices.owners(), as_rows(choices.plays, self._play.inputs), relu=True)
        return self._logit.padded(joint)[:, 0].copy()


def values_by_seat(from_mover: np.ndarray, turn: np.ndarray, players: int) -> np.ndarray:
    """A critic gives the seats' values from the seat to move onward."""
    return np.take_along_axis(from_mover, (np.arange(players) - turn[..., None]) % players, axis=-1)
