"""How likely the opponents' plays would have been, had they held some guessed hands.

Earlier positions are public, so only the hand changes, and each opponent's likelihood depends on its own hand alone.
"""

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_env import Batch, Views
from bigtwo_env.compiling.jit import inline, kernel
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.engine.dealing import begin
from bigtwo_env.engine.position import NOBODY, POSITION, SEATS
from bigtwo_env.engine.turns import take_turn
from bigtwo_env.support.ragged import places_of

# An opponent may play unlike the model, so each is taken to be one of these kinds, and its own plays tell which.
_SHARPNESS = np.array([2.0, 1.0, 0.5, 1.0])  # The power to which it raises the model's probabilities.
_AT_RANDOM = np.array([0.01, 0.1, 0.25, 1.0])  # The share of its plays that ignore the model.
_PRIOR = np.array([0.45, 0.35, 0.15, 0.05])
_IMPOSSIBLE = -50.0


class Evidence:
    """The turns of the opponents in one view, and `model`, the agent that they are thought to resemble."""

    def __init__(self, view: Views, model: Agent, deal: np.ndarray) -> None:
        """`deal` is any guess at the hands, by which the turns are played again."""
        seen, self._model = view.raw, model
        (now,), self._book = seen.positions, seen.book
        earlier = np.empty(now["turns"] + 1, POSITION)
        _play_again(seen.book.boxed, seen.positions, deal.copy(), earlier)
        seats, actions = now["history"][: now["turns"]].astype(np.int64).T
        order = np.argsort(seats, kind="stable")
        self._positions, self._actions = earlier.take(order), actions[order]
        self._offsets = seats[order].searchsorted(np.arange(SEATS + 1))
        self._played_since = (now["played"] ^ self._positions["played"])[np.arange(len(order)), seats[order]]

    def log_likelihoods(self, seats: np.ndarray, hands: np.ndarray) -> np.ndarray:
        """Of all the turns of each of `seats`, if it now holds that hand. The stock, which is `SEATS`, takes none."""
        turns, ends = places_of(np.append(self._offsets, self._offsets[-1]), seats)
        held = (hands.repeat(np.diff(ends)) | self._played_since[turns]).repeat(SEATS).reshape(-1, SEATS)
        batch = Batch.from_raw(Deals(self._book, self._positions.take(turns), held))
        legal, offsets = batch.legal()
        chances, (choices,) = np.ones(len(legal)), (np.diff(offsets) > 1).nonzero()
        if len(choices):
            chances[places_of(offsets, choices)[0]] = self._model.probabilities(batch.views(choices, turns[choices]))
        by_kind = np.zeros((len(seats), len(_PRIOR)))
        _add_turns(self._actions[turns], ends, legal, offsets, chances, by_kind)
        return np.logaddexp.reduce(by_kind + np.log(_PRIOR), axis=1)


@kernel
def _play_again(boxed: np.ndarray, positions: np.ndarray, hands: np.ndarray, earlier: np.ndarray) -> None:
    """Fills in the position before each turn."""
    tables, now = boxed[0], positions[0]
    for seat in range(SEATS):
        hands[seat] |= now.played[seat]
    earlier[0] = now
    begin(tables, earlier[0], hands, now.shown, now.opener if now.free_lead else NOBODY)
    for turn in range(now.turns):
        earlier[turn + 1] = earlier[turn]
        take_turn(tables, earlier[turn + 1], hands, now.history[turn, 1])


@kernel
def _add_turns(
    made: np.ndarray, ends: np.ndarray, legal: np.ndarray, offsets: np.ndarray, chances: np.ndarray, totals: np.ndarray
) -> None:
    for hand in range(len(totals)):
        for turn in range(ends[hand], ends[hand + 1]):
            first, last = offsets[turn], offsets[turn + 1]
            place = first
            while place < last and legal[place] != made[turn]:
                place += 1
            for kind in range(len(_PRIOR)):
                if place == last:
                    totals[hand, kind] += _IMPOSSIBLE
                elif last - first > 1:
                    totals[hand, kind] += np.log(_chance_for(kind, chances[first:last], place - first))


@inline
def _chance_for(kind: int, chances: np.ndarray, made: int) -> float:
    total = 0.0
    for chance in chances:
        total += _sharpened(chance, _SHARPNESS[kind])
    by_model = (1 - _AT_RANDOM[kind]) * _sharpened(chances[made], _SHARPNESS[kind]) / total
    return by_model + _AT_RANDOM[kind] / len(chances)


@inline
def _sharpened(chance: float, power: float) -> float:
    return chance * chance if power == 2 else np.sqrt(chance) if power == 0.5 else chance
