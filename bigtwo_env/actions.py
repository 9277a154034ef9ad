"""How the environments number their actions: a play at a time, or a card at a time."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete

from bigtwo_env.deals.listing import FIRST_ROW
from bigtwo_env.engine.observation import OBSERVATION_SIZE
from bigtwo_env.engine.tables import PASS
from bigtwo_env.errors import IllegalPlay
from bigtwo_env.game import Game
from bigtwo_env.rules.playbook import Playbook
from bigtwo_env.rules.refusals import check_action
from bigtwo_env.support.validation import match_name, whole_number

PLAY_PICKS, PASS_PICKS = 52, 53
PICKING, REFUSED = -1, -2  # What an action comes to, when that is no play.
_BITS = 1 << np.arange(PASS_PICKS + 1, dtype=np.int64)


class Options(NamedTuple):
    """What the seats to move may do: row `rows[i]` may take `actions[i]`, which makes `plays[i]` or is PICKING."""

    rows: np.ndarray
    actions: np.ndarray
    plays: np.ndarray

    def outcomes(self, chosen: np.ndarray) -> np.ndarray:
        """For each row's action: the play that it makes, PICKING or REFUSED."""
        taken = self.actions == chosen[self.rows]
        outcomes = np.full(len(chosen), REFUSED)
        outcomes[self.rows[taken]] = self.plays[taken]
        return outcomes


class Encoding:
    """One action for each play. `held` and `picked` are sets of cards, one a row; nothing is ever picked here."""

    picks_size = 0

    def __init__(self, book: Playbook) -> None:
        self.book = book

    @property
    def n_actions(self) -> int:
        return self.book.n_actions

    def action_space(self) -> Discrete:
        return Discrete(self.n_actions)

    def observation_space(self, size: int = OBSERVATION_SIZE) -> Box:
        return Box(0, 1, (size + self.picks_size,), np.int8)

    def options(self, rows: np.ndarray, plays: np.ndarray, held: np.ndarray, picked: np.ndarray) -> Options:
        """Given every legal play, and the row of each."""
        return Options(rows, plays, plays)

    def mask(self, options: Options, size: int) -> np.ndarray:
        mask = np.zeros((size, self.n_actions), np.bool_)
        mask[options.rows, options.actions] = True
        return mask

    def with_picks(self, observations: np.ndarray, picked: np.ndarray) -> np.ndarray:
        return observations

    def read(self, action: Any) -> int:
        return whole_number(action, "an action", 0, self.n_actions - 1, IllegalPlay)

    def refusal(self, action: Any, game: Game, picked: int, allowed: np.ndarray) -> str:
        """Why an action that is not among those allowed is refused."""
        try:
            number = self.read(action)
        except IllegalPlay as error:
            return str(error)
        reason = "the deal is over" if game.over else self._reason(number, game, picked, allowed)
        return f"action {number} is masked out: {reason}"

    def _reason(self, action: int, game: Game, picked: int, allowed: np.ndarray) -> str:
        deal = game.raw
        try:
            check_action(self.book, deal.positions[0], int(deal.held(FIRST_ROW)[0]), action)
        except IllegalPlay as error:
            return str(error)
        raise AssertionError(f"action {action} is legal")


class CardEncoding(Encoding):
    """A seat picks cards, lowest first, and then plays them. Only picks that lead to a legal play are allowed."""

    picks_size = 52

    def __init__(self, book: Playbook) -> None:
        super().__init__(book)
        # A play's path has a bit for each action that it takes. They are taken from the lowest bit up.
        self._paths = book.tables["cards"][: book.n_actions] | (1 << PLAY_PICKS)
        self._paths[PASS] = 1 << PASS_PICKS

    @property
    def n_actions(self) -> int:
        return PASS_PICKS + 1

    def options(self, rows: np.ndarray, plays: np.ndarray, held: np.ndarray, picked: np.ndarray) -> Options:
        paths, so_far = self._paths[plays], picked[rows]
        if self.book.rules.dragon:
            paths |= np.where(plays == self.book.dragon, held[rows], 0)
        rest = paths ^ so_far
        next_bit = rest & -rest
        begun = next_bit > so_far  # The picks are the start of this path.
        actions = _BITS.searchsorted(next_bit[begun])
        return Options(rows[begun], actions, np.where(actions < PLAY_PICKS, PICKING, plays[begun]))

    def with_picks(self, observations: np.ndarray, picked: np.ndarray) -> np.ndarray:
        picks = (picked[:, None] & _BITS[:PLAY_PICKS]).astype(np.bool_)
        return np.concatenate([observations, picks.view(np.int8)], axis=1)

    def _reason(self, action: int, game: Game, picked: int, allowed: np.ndarray) -> str:
        names = [*self.book.deck, "play these", "pass"]
        choices = ", ".join(f"{number} ({names[number]})" for number in np.unique(allowed))
        picks = self.book.text(picked) or "nothing"
        return f"seat {game.turn} has picked {picks} and may take {choices}, but not {names[action]}"


ENCODINGS = {"plays": Encoding, "cards": CardEncoding}


def encoding(name: str, book: Playbook) -> Encoding:
    return ENCODINGS[match_name(name, ENCODINGS, "actions value")](book)


def forfeits(illegal: str) -> bool:
    return match_name(illegal, ["raise", "forfeit"], "illegal value") == "forfeit"


def warn_of_forfeit() -> None:
    """Each environment calls this at its first forfeit, before it changes anything."""
    warnings.warn(
        "an illegal action has forfeited a deal, so the score shows a penalty and not the agent's strength. "
        "Choose actions from the mask (with sb3-contrib, use its maskable `evaluate_policy`), "
        "or set illegal='raise' to see the reason. This environment will not warn again",
        stacklevel=2,
    )
