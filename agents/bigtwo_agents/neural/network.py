"""Trained networks, ready to play. The policy scores each legal play, so no layer spans the action space."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bigtwo_agents.features.rows import Choices
from bigtwo_agents.neural.dense import Layers, as_rows, linears_of
from bigtwo_agents.neural.files import Arrays, within

NetworkMaker = Callable[[int, int], Any]  # Makes a torch module from the numbers of seat features and play features.
CriticMaker = Callable[[int], Any]  # Makes a torch module from the size of the critic's input.


class PolicyLayers:
    """Our own policy network: layers over the seat, plus a linear map of the play, and then layers to a logit."""

    def __init__(self, weights: Arrays) -> None:
        self._seat = Layers.of(linears_of(within("seat", weights)))
        self._play = Layers.of([(weights["play.weight"], None), *linears_of(within("logit", weights))])
        if self._seat.outputs != len(weights["play.weight"]):
            raise ValueError("the sizes of its layers do not match")

    def logits(self, choices: Choices) -> np.ndarray:
        seats = self._seat.padded(as_rows(choices.seats, self._seat.inputs))
        return self._play.padded(as_rows(choices.plays, self._play.inputs), seats, choices.owners())[:, 0].copy()


def values_by_seat(from_mover: np.ndarray, turn: np.ndarray, players: int) -> np.ndarray:
    """A critic gives the seats' values from the seat to move onward."""
    return np.take_along_axis(from_mover, (np.arange(players) - turn[..., None]) % players, axis=-1)
