"""Many views at once, for agents that move in batches."""

from collections.abc import Iterator, Sequence

import numpy as np

from bigtwo_env.errors import BigTwoError
from bigtwo_env.listing import dense_mask, legal_actions, observations
from bigtwo_env.playbook import Playbook
from bigtwo_env.rules import Rules
from bigtwo_env.view import View


class Views:
    """Public positions, each with the hand of the seat to move and no other.

    `seeds` holds a random number for each, unrelated to the cards. An agent that draws its luck from these is
    repeatable however the positions are shared out between batches and threads.
    """

    def __init__(self, book: Playbook, positions: np.ndarray, held: np.ndarray, seeds: np.ndarray) -> None:
        self._book, self._positions, self._held = book, positions, held
        self._luck = seeds  # All 64 bits, for kernels. numpy takes no negative seed.
        self.seeds = seeds & np.iinfo(np.int64).max

    @classmethod
    def of(cls, views: Sequence[View], seeds: Sequence[int] | np.ndarray) -> "Views":
        for view in views:
            if view.turn != view.seat:
                raise BigTwoError(f"seat {view.seat} has no play to choose: it is not its turn")
        positions = np.frombuffer(
            bytearray().join(view._positions.tobytes() for view in views), views[0]._positions.dtype
        )
        return cls(views[0]._book, positions, np.array([view._hand for view in views]), np.array(seeds, np.int64))

    @property
    def rules(self) -> Rules:
        return self._book.rules

    def __len__(self) -> int:
        return len(self._held)

    def __getitem__(self, row: int) -> View:
        return View(self._book, self._positions, row, self._positions[row]["turn"], self._held[row])

    def __iter__(self) -> Iterator[View]:
        return map(self.__getitem__, range(len(self)))

    def _only(self, row: int) -> "Views":
        return Views(self._book, self._positions.take([row]), self._held[[row]], self._luck[[row]])

    def legal(self) -> tuple[np.ndarray, np.ndarray]:
        """View i may play `actions[offsets[i]:offsets[i + 1]]`, which rise."""
        return legal_actions(self._book, self._positions, np.arange(len(self)), self._held)

    def observe(self) -> np.ndarray:
        seats = self._positions["turn"].copy()
        return observations(self._book, self._positions, np.arange(len(self)), seats, self._held)

    def action_mask(self) -> np.ndarray:
        return dense_mask(self._book, *self.legal())
