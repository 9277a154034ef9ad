"""Records as arrays, for offline RL and imitation."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from bigtwo_agents.aliases import answers_to
from bigtwo_agents.jobs.notices import notice
from bigtwo_env import Batch, BigTwoError, Rules, Views
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.engine.position import MOST_TURNS, NOBODY, SEATS, joined_positions
from bigtwo_env.errors import quoted
from bigtwo_env.files import located
from bigtwo_env.reading.logs import Reading, conventions_found
from bigtwo_env.reading.records import player_name
from bigtwo_env.reading.sources import Records, Replayer, entries_of
from bigtwo_env.rules import differences
from bigtwo_env.rules.playbook import Playbook
from bigtwo_env.support.validation import whole_number

MOST_TURNS_READ = 10_000_000  # A decision takes about a kilobyte, and about half of all turns are decisions.
_DEALS_A_PART = 2000
Arrays = dict[str, np.ndarray]
Names = tuple[str | None, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Transitions:
    """A row for each decision, by record and then by turn. A turn with one legal play is not a decision."""

    views: Views  # What the seat knew at each decision.
    actions: np.ndarray  # The plays that were made: shape (decisions,).
    rewards: np.ndarray  # The seat's score at its last decision in a finished deal, else 0: shape (decisions,).
    done: np.ndarray  # True at that last decision: shape (decisions,).
    next: np.ndarray  # The row of the seat's next decision in that record, or -1: shape (decisions,).
    scores: np.ndarray  # The seat's final score, or NaN if the deal is unfinished: shape (decisions,).
    seat: np.ndarray  # The seat that moved: shape (decisions,).
    record: np.ndarray  # The record's number, from 0: shape (decisions,).
    deal: np.ndarray  # The same number wherever the same hands were dealt, in any seats: shape (decisions,).

    def __len__(self) -> int:
        return len(self.actions)

    def __repr__(self) -> str:
        return f"<Transitions: {len(self):,} decisions from {len(np.unique(self.deal)):,} deals of {self.views.rules}>"

    @cached_property
    def observations(self) -> np.ndarray:
        """The environments' observations: int8, shape (decisions, 1017)."""
        return self.views.observe()


@dataclass(frozen=True, eq=False)
class RecordedDecisions:
    """What `Transitions` are made from. A position takes a kilobyte, so each is played again when it is needed."""

    book: Playbook[Rules]
    stored: Arrays  # A row for each record, as `Deals.as_plays` gives it, and its `scores`.
    record: np.ndarray  # These three have a row for each decision.
    turn: np.ndarray
    seat: np.ndarray

    def actions(self) -> np.ndarray:
        return self.stored["plays"][self.record, self.turn].astype(np.int64)

    def deal_numbers(self) -> np.ndarray:
        return np.unique(np.sort(self.stored["hands"], axis=1), axis=0, return_inverse=True)[1].ravel()[self.record]

    def views(self, rows: np.ndarray) -> Views:
        record, turn = self.record[rows], self.turn[rows]
        deals = _as_dealt(self.book, self.stored, record)
        for number, actions in enumerate(self.stored["plays"][record, : turn.max()].T):
            earlier = np.flatnonzero(turn > number)
            deals.play(earlier, actions[earlier].astype(np.int64))
        return Batch.from_raw(deals).views(seeds=rows)


def transitions(
    records: Records, *, seats: Sequence[int] = (), agents: Sequence[str] = (), skip_bad: bool = False
) -> Transitions:
    """Arrays from records or files of records, all under one rule set. `seats` and `agents` select the players.

    A seat whose hand is not known gives no rows. `skip_bad` leaves out the deals that do not replay.
    """
    found = read_decisions(records, seats, agents, skip_bad, MOST_TURNS_READ)
    record, seat = found.record, found.seat
    scores, following = found.stored["scores"][record, seat], _following(record * SEATS + seat)
    done = (following < 0) & ~np.isnan(scores)
    return Transitions(
        views=found.views(np.arange(len(record))),
        actions=found.actions(),
        rewards=np.where(done, scores, 0),
        done=done,
        next=following,
        scores=scores,
        seat=seat,
        record=record,
        deal=found.deal_numbers(),
    )


def read_decisions(
    records: Records, seats: Sequence[int], agents: Sequence[str], skip_bad: bool = False, most_turns: float = math.inf
) -> RecordedDecisions:
    parts: list[Arrays] = []
    names: list[Names] = []
    readings = _replayed(records, skip_bad, most_turns)
    while part := list(islice(readings, _DEALS_A_PART)):
        book = part[0].game.raw.book
        parts.append(_as_arrays(part))
        names += [reading.names for reading in part]
        if len(part) == _DEALS_A_PART:
            notice(f"reading the records: {len(names):,} deals so far")
    if not parts:
        raise BigTwoError("there are no records to read")
    stored = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    deciders = stored.pop("deciders")
    record, turn = np.nonzero(deciders != NOBODY)
    seat = deciders[record, turn].astype(np.int64)
    kept = _wanted(names, seats, agents)[record, seat]
    if not kept.any():
        raise BigTwoError("the records hold no decision by the chosen seats and agents")
    return RecordedDecisions(book, stored, record[kept], turn[kept], seat[kept])


def _replayed(records: Records, skip_bad: bool, most_turns: float) -> Iterator[Reading]:
    replayer, rules, turns = Replayer(), None, 0
    for entry, reading in replayer.good(entries_of(records)):
        with located(entry):
            rules = rules or reading.game.rules
            if reading.game.rules != rules:
                changed = ", ".join(differences(reading.game.rules, rules))
                raise BigTwoError(f"all records must have the same rules, but this one differs in {changed}")
            if (turns := turns + len(reading.numbers)) > most_turns:
                raise BigTwoError(f"the records exceed the limit of {most_turns:,} turns: read them in parts")
        yield reading
    for sentence in (*replayer.verdict(skip_bad), *conventions_found(replayer.conventions)):
        notice(sentence)


def _as_arrays(readings: Sequence[Reading]) -> Arrays:
    """A row for each deal. For each turn, `deciders` has the seat that is known to have had a choice, or NOBODY."""
    games = [reading.filled() for reading in readings]
    known = np.array([[seat in reading.known for seat in range(SEATS)] for reading in readings])
    book, rows = games[0].raw.book, np.arange(len(games))
    positions = joined_positions(game.raw.positions for game in games)
    stored = Deals(book, positions, np.concatenate([game.raw.hands for game in games])).as_plays()
    deals, deciders = _as_dealt(book, stored, rows), np.full((len(games), MOST_TURNS), NOBODY, np.int8)
    for turn, actions in enumerate(stored["plays"].T.astype(np.int64)):
        live = rows[positions["turns"] > turn]
        choosing = live[(np.diff(deals.legal(live)[1]) > 1) & known[live, deals.positions["turn"][live]]]
        deciders[choosing, turn] = deals.positions["turn"][choosing]
        deals.play(live, actions[live])
    plays = np.pad(stored["plays"], [(0, 0), (0, MOST_TURNS - stored["plays"].shape[1])])
    scores = np.array([one.game.scores or [np.nan] * book.rules.players for one in readings], np.float32)
    return stored | {"plays": plays, "deciders": deciders, "scores": scores}


def _as_dealt(book: Playbook[Rules], stored: Arrays, rows: np.ndarray) -> Deals:
    return Deals.begun(book, stored["hands"][rows], stored["shown"][rows], stored["leaders"][rows])


def _wanted(names: list[Names], seats: Sequence[int], agents: Sequence[str]) -> np.ndarray:
    """By record and seat."""
    agents = [player_name(str(agent)) for agent in ([agents] if isinstance(agents, str) else agents)]
    players, known = len(names[0]), {name for table in names for name in table if name}
    for agent in agents:
        if not any(answers_to(name, agent) for name in known):
            others = f"they name {quoted(sorted(known))}" if known else "they name no agents"
            raise BigTwoError(f"{quoted(agent)} plays in none of the records; {others}")
    chosen = [whole_number(seat, "a seat", 0, players - 1) for seat in np.ravel(seats).tolist()] or range(players)
    named = {name for name in known for agent in agents if answers_to(name, agent)}
    by_name = np.array([[not agents or name in named for name in table] for table in names])
    return by_name & np.isin(range(players), chosen)


def _following(players: np.ndarray) -> np.ndarray:
    """For each row, the next that has the same number, or -1."""
    order, following = np.argsort(players, kind="stable"), np.full(len(players), -1)
    same = players[order[1:]] == players[order[:-1]]
    following[order[:-1][same]] = order[1:][same]
    return following
