"""The raw arrays of deals and of views, which `raw` on a `Game`, a `Batch`, a `View` or `Views` hands to kernels.

Their layout is the engine's own and may change with any release. Nothing here checks its arguments.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bigtwo_env.compiling.jit import Struct
from bigtwo_env.deals.listing import legal_actions, observations, scratch, zeroed
from bigtwo_env.engine.dealing import begin_all
from bigtwo_env.engine.observation import OBSERVATION_SIZE, STATE_SIZE, reveal_all
from bigtwo_env.engine.position import NOBODY, POSITION, SEATS, leaders_of
from bigtwo_env.engine.rows import deal_rows, first_fault, movers_hands, play_rows, score_row, skip_rows
from bigtwo_env.engine.sampling import sample_rows
from bigtwo_env.engine.scoring import forfeit
from bigtwo_env.errors import BigTwoError
from bigtwo_env.files import located
from bigtwo_env.rules import Rules
from bigtwo_env.rules.playbook import Playbook
from bigtwo_env.rules.refusals import check_action

MOST_ROWS = 1 << 22
_NO_TURN = -1
_UNREAD_ROW = np.zeros((1, SEATS), np.float32), np.zeros(1, np.bool_)
Rows = np.ndarray | Sequence[int]


@dataclass(slots=True)
class Seen:
    """What some seats know, a row each: the public position, the seat, and the cards that it holds."""

    book: Playbook[Rules]
    positions: np.ndarray
    seats: np.ndarray
    held: np.ndarray

    @property
    def tables(self) -> Struct:
        return self.book.tables

    def sample_hands(self, samples: int, streams: np.ndarray) -> np.ndarray:
        """For each row, deals drawn evenly from those that agree with it: (rows, samples, seats)."""
        hands = np.empty((len(self.held), samples, SEATS), np.int64)
        sample_rows(self.tables, self.positions, self.seats, self.held, streams, hands)
        return hands

    def with_hands(self, hands: np.ndarray) -> "Deals":
        """A deal for each of `hands`, which is as `sample_hands` gives it."""
        rows = np.arange(len(hands)).repeat(hands.shape[1])
        return Deals(self.book, self.positions.take(rows), hands.reshape(-1, SEATS))


@dataclass(slots=True)
class Deals:
    """Whole deals, a row each: the public position, and every seat's hand."""

    book: Playbook[Rules]
    positions: np.ndarray
    hands: np.ndarray

    @classmethod
    def empty(cls, book: Playbook[Rules], size: int) -> "Deals":
        return cls(book, np.zeros(size, POSITION), np.zeros((size, SEATS), np.int64))

    @classmethod
    def dealt(cls, book: Playbook[Rules], key: int, numbers: range) -> "Deals":
        """The deals that these rows of a batch with this key begin with."""
        deals, rows = cls.empty(book, len(numbers)), np.arange(len(numbers))
        deal_rows(book.boxed, deals.positions, deals.hands, rows, key, numbers.start, np.zeros_like(rows), 0.0)
        return deals

    @classmethod
    def begun(cls, book: Playbook[Rules], hands: np.ndarray, shown: np.ndarray, leaders: np.ndarray) -> "Deals":
        """Before the first turn. Each of `leaders` is a seat with a free lead, or NOBODY."""
        deals = cls(book, np.zeros(len(hands), POSITION), hands)
        begin_all(book.tables, deals.positions, hands, shown, leaders)
        return deals

    @classmethod
    def from_plays(cls, book: Playbook[Rules], stored: Mapping[str, np.ndarray]) -> "Deals":
        """Plays what `as_plays` gave over again."""
        leaders = stored.get("leaders", np.full(len(stored["hands"]), NOBODY))
        if leaders.shape != stored["hands"].shape[:1] or not np.isin(leaders, range(NOBODY, book.rules.players)).all():
            raise BigTwoError("the stored leaders are not one seat for each deal")
        deals = cls.begun(book, stored["hands"].copy(), stored["shown"].copy(), leaders.astype(np.int64))
        for actions in stored["plays"].T.astype(np.int64):
            rows = np.flatnonzero(actions != _NO_TURN)
            deals.check(rows, actions[rows])
            deals.play(rows, actions[rows])
        return deals

    def as_plays(self) -> dict[str, np.ndarray]:
        return as_plays(self.positions, self.hands) | {"leaders": leaders_of(self.positions)}

    def led_by(self, leaders: np.ndarray) -> "Deals":
        """These deals, which have had no turn yet, with the lead and any spare card moved to the seats given."""
        hands, shown, rows = self.hands.copy(), self.positions["shown"].copy(), np.flatnonzero(leaders != NOBODY)
        hands[rows] &= ~shown[rows, None]
        hands[rows, leaders[rows]] |= shown[rows]
        return Deals.begun(self.book, hands, shown, leaders)

    def __len__(self) -> int:
        return len(self.hands)

    @property
    def tables(self) -> Struct:
        return self.book.tables

    @property
    def rules(self) -> Rules:
        return self.book.rules

    def take(self, rows: Rows) -> "Deals":
        return Deals(self.book, self.positions.take(rows), self.hands.take(rows, axis=0))

    def put(self, rows: Rows, deals: "Deals") -> None:
        self.positions.put(rows, deals.positions)
        self.hands[rows] = deals.hands

    def copy(self) -> "Deals":
        return self.take(np.arange(len(self)))

    __copy__ = copy

    def held(self, rows: np.ndarray) -> np.ndarray:
        """The hand of the seat to move in each row."""
        held = np.empty(len(rows), np.int64)
        movers_hands(self.positions, self.hands, rows, held)
        return held

    def legal(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return legal_actions(self.book, self.positions, self.hands, rows)

    def observe(self, rows: np.ndarray, seats: np.ndarray) -> np.ndarray:
        return observations(self.book, self.positions, self.hands, rows, seats)

    def state(self, seats: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """For each deal, that seat's observation and then the other hands."""
        out = zeroed(out, (len(self), STATE_SIZE), np.int8)
        out[:, :OBSERVATION_SIZE] = self.observe(np.arange(len(self)), seats)
        reveal_all(self.tables, seats, self.hands, out)
        return out

    def check(self, rows: np.ndarray, actions: np.ndarray) -> None:
        place = first_fault(self.book.boxed, self.positions, self.hands, rows, actions)
        if place != NOBODY:
            row, action = rows[place], int(actions[place])
            with located(f"row {row}, action {action}"):
                check_action(self.book, self.positions[row], int(self.hands[row, self.positions[row]["turn"]]), action)

    def play(self, rows: np.ndarray, actions: np.ndarray) -> None:
        play_rows(self.book.boxed, self.positions, self.hands, rows, actions, *_unread(rows))

    def skip_openings(self, rows: np.ndarray) -> None:
        """Takes forced turns, but stops short of a deal's last play, so that each deal takes a step and pays."""
        skip_rows(self.book.boxed, self.positions, self.hands, rows, scratch.actions, False, *_unread(rows))

    def forfeit_scores(self) -> np.ndarray:
        """For each deal, every seat's score if the seat to move forfeits it."""
        rows, players = np.arange(len(self)), self.rules.players
        owed = np.array([forfeit(self.tables, hand) for hand in self.held(rows).tolist()], np.int64)
        return owed[:, None] * np.where(np.arange(players) == self.positions["turn"][:, None], 1 - players, 1)

    def scores(self, row: int) -> tuple[int, ...] | None:
        if self.positions[row]["turn"] != NOBODY:
            return None
        scores = np.zeros(self.rules.players, np.float32)
        score_row(self.tables, self.positions[row], self.hands[row], scores)
        return tuple(map(int, scores))


def as_plays(positions: np.ndarray, hands: np.ndarray) -> dict[str, np.ndarray]:
    """Deals in a form that outlasts the engine's layout: the hands as dealt, the shown card and the actions taken."""
    actions = positions["history"][:, : positions["turns"].max(), 1]
    taken = np.arange(actions.shape[1]) < positions["turns"][:, None]
    return {
        "hands": hands | positions["played"],
        "shown": positions["shown"].copy(),
        "plays": np.where(taken, actions, _NO_TURN),
    }


def _unread(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Room for the scores and the endings that a kernel reports."""
    if len(rows) == 1:
        return _UNREAD_ROW
    return np.zeros((len(rows), SEATS), np.float32), np.zeros(len(rows), np.bool_)
