"""A learnt guess at the hidden hands.

From what a seat knows, a network gives a weight to each thing that an opponent might hold: so many cards of a rank,
so many of a suit. A deal's weights add up to the log of how much likelier the play so far has made it.
"""

import numpy as np
import torch
from torch import Tensor, nn

from bigtwo_agents.features import SEAT_SIZE, Choices
from bigtwo_agents.network import layers
from bigtwo_env import Views
from bigtwo_env.engine.bits import LOW_SUIT, count, of_rank
from bigtwo_env.engine.chance import branch
from bigtwo_env.engine.guessing import guess_hands
from bigtwo_env.engine.jit import Struct, inline, kernel
from bigtwo_env.engine.position import SEATS, seat_after

_GROUPS = 13 + 4  # Ranks, then suits.
_COUNTS = np.array([5] * 13 + [8] * 4)  # The counts that each group tells apart.
_STARTS = np.cumsum(_COUNTS) - _COUNTS
_PER_OPPONENT = int(_COUNTS.sum())
_TRAITS = (SEATS - 1) * _GROUPS


class Belief(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.shape = {"width": width}
        self.weights = layers(SEAT_SIZE + _TRAITS, width, width, (SEATS - 1) * _PER_OPPONENT)

    def forward(self, clues: Tensor, traits: Tensor) -> Tensor:
        """A log weight for each of each view's deals."""
        return self.weights(clues).gather(1, traits.flatten(1)).view(traits.shape).sum(dim=2)


def guess_deals(views: Views, n: int, streams: np.ndarray) -> np.ndarray:
    """For each view, `n` deals drawn evenly from those that agree with it: (views, n, seats)."""
    deals = np.empty((len(views), n, SEATS), np.int64)
    _guess_deals(views._book.tables, views._positions, views._held, streams, deals)
    return deals


def log_weights(belief: Belief, views: Views, choices: Choices, deals: np.ndarray) -> Tensor:
    played = _traits(views, views._positions["played"][:, None].copy())[:, 0]
    played -= (np.arange(SEATS - 1)[:, None] * _PER_OPPONENT + _STARTS).ravel()
    clues = np.hstack([choices.seats, played.astype(np.float32) / 2])
    return belief(torch.from_numpy(clues), torch.from_numpy(_traits(views, deals)))


def _traits(views: Views, deals: np.ndarray) -> np.ndarray:
    traits = np.empty((*deals.shape[:2], _TRAITS), np.int64)
    _find_traits(views._book.tables, views._positions, deals, traits)
    return traits


@kernel
def _guess_deals(
    tables: Struct, positions: np.ndarray, held: np.ndarray, streams: np.ndarray, deals: np.ndarray
) -> None:
    for row in range(len(positions)):
        for guess in range(deals.shape[1]):
            stream = branch(streams[row], guess)
            guess_hands(tables, positions[row], positions[row].turn, held[row], deals[row, guess], stream)


@kernel
def _find_traits(tables: Struct, positions: np.ndarray, deals: np.ndarray, traits: np.ndarray) -> None:
    for row in range(len(positions)):
        for guess in range(deals.shape[1]):
            for other in range(SEATS - 1):
                seated = other + 1 < tables.players
                hand = deals[row, guess, seat_after(tables, positions[row].turn, other + 1)] if seated else 0
                for group in range(_GROUPS):
                    traits[row, guess, other * _GROUPS + group] = other * _PER_OPPONENT + _trait(hand, group)


@inline
def _trait(hand: int, group: int) -> int:
    cards = of_rank(hand, group) if group < 13 else hand & LOW_SUIT << group - 13
    return _STARTS[group] + min(count(cards), _COUNTS[group] - 1)
