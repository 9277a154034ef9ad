"""Turns a policy that was trained in one of the environments into an agent."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from bigtwo_agents.agent import Agent
from bigtwo_agents.errors import IllegalChoice
from bigtwo_env import Views
from bigtwo_env.actions import ENCODINGS, PICKING, REFUSED
from bigtwo_env.support.ragged import owners_of
from bigtwo_env.support.validation import match_name, whole_numbers

MaskedPolicy = Callable[[np.ndarray, np.ndarray], ArrayLike]


class MaskedAgent(Agent):
    """An agent from a function `policy(observations, masks)`, which returns an action for each row.

    With `actions="cards"` it is asked again after each pick, until every row has played or passed.
    """

    def __init__(self, policy: MaskedPolicy, actions: str = "plays", name: str = "masked") -> None:
        super().__init__()
        self.name, self._policy = name, policy
        self._encoding = ENCODINGS[match_name(actions, ENCODINGS, "actions value")]

    def act(self, views: Views) -> np.ndarray:
        encoding, held, seen = self._encoding(views.raw.book), views.raw.held, views.observe()
        legal, offsets = views.legal()
        owners = owners_of(offsets)
        plays, picked = np.full(len(views), PICKING), np.zeros(len(views), np.int64)
        while len(rows := np.flatnonzero(plays == PICKING)):
            wanted = plays[owners] == PICKING
            options = encoding.options(rows.searchsorted(owners[wanted]), legal[wanted], held[rows], picked[rows])
            chosen = self._policy(encoding.with_picks(seen[rows], picked[rows]), encoding.mask(options, len(rows)))
            actions = whole_numbers(chosen, len(rows), f"the actions of {self.name}", IllegalChoice)
            plays[rows] = outcomes = options.outcomes(actions)
            if len(refused := np.flatnonzero(outcomes == REFUSED)):
                row = refused[0]
                view = views[rows[row]]
                raise IllegalChoice(f"{self.name} chose action {actions[row]}, which is masked out in {view}")
            picked[rows[outcomes == PICKING]] |= 1 << actions[outcomes == PICKING]
        return plays
