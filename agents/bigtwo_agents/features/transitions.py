"""Records as arrays, for offline RL and imitation."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from bigtwo_agents.jobs.notices import notice
from bigtwo_env import Batch, BigTwoError, Game, Views
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.engine.position import SEATS, joined_positions
from bigtwo_env.errors import quoted
from bigtwo_env.files import PathLike, located
from bigtwo_env.game import Record
from bigtwo_env.reading.logs import Convention, conventions_found
from bigtwo_env.reading.records import numbered_records, reading_of
from bigtwo_env.rules import differences
from bigtwo_env.support.validation import whole_number

MOST_TURNS_READ = 10_000_000  # A decision takes about a kilobyte, and about half of all turns are decisions.
Records = PathLike | Iterable[PathLike | Record]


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


def transitions(records: Records, *, seats: Sequence[int] = (), agents: Sequence[str] = ()) -> Transitions:
    """Arrays from records or files of records, all under one rule set. `seats` and `agents` select the players."""
    games, names = _replayed(records)
    rules = games[0].rules
    wanted = _wanted(rules.players, names, seats, agents)
    final = _joined([game.raw for game in games])
    record, turn, positions = _decisions(final, wanted)
    seat = positions.positions["turn"].copy()
    scores = np.array([game.scores or [np.nan] * rules.players for game in games], np.float32)[record, seat]
    following = _following(record * SEATS + seat)
    done = (following < 0) & ~np.isnan(scores)
    hands = np.sort(final.as_plays()["hands"], axis=1)
    return Transitions(
        views=Batch.from_raw(positions).views(seeds=np.arange(len(record))),
        actions=final.positions["history"][record, turn, 1].astype(np.int64),
        rewards=np.where(done, scores, 0),
        done=done,
        next=following,
        scores=scores,
        seat=seat,
        record=record,
        deal=np.unique(hands, axis=0, return_inverse=True)[1].ravel()[record],
    )


def placed_records(records: Records) -> Iterator[tuple[str, Record]]:
    """Each record, with its place for a message."""
    sources = [records] if isinstance(records, str | os.PathLike | Mapping) else records
    if not isinstance(sources, Iterable):
        raise BigTwoError(f"records must be files or records, not {quoted(records)}")
    for number, source in enumerate(sources, 1):
        if isinstance(source, str | os.PathLike):
            yield from ((f"{source}, line {line}", record) for line, record in numbered_records(source))
        else:
            yield f"record {number}", cast(Record, source)


def _replayed(records: Records) -> tuple[list[Game], list[Sequence[str]]]:
    games: list[Game] = []
    names: list[Sequence[str]] = []
    conventions: Counter[Convention] = Counter()
    turns = 0
    for place, record in placed_records(records):
        with located(place):
            games.append(game := (reading := reading_of(record)).game)
            conventions[reading.convention] += 1
            if game.rules != games[0].rules:
                changed = ", ".join(differences(game.rules, games[0].rules))
                raise BigTwoError(f"all records must have the same rules, but this one differs in {changed}")
            if (turns := turns + int(game.raw.positions[0]["turns"])) > MOST_TURNS_READ:
                raise BigTwoError(f"the records exceed the limit of {MOST_TURNS_READ:,} turns")
        names.append(record.get("agents") or ())
    if not games:
        raise BigTwoError("there are no records to read")
    for sentence in conventions_found(conventions):
        notice(sentence)
    return games, names


def _wanted(players: int, names: list[Sequence[str]], seats: Sequence[int], agents: Sequence[str]) -> np.ndarray:
    """By record and seat."""
    agents, known = [agents] if isinstance(agents, str) else agents, {name for table in names for name in table}
    for agent in agents:
        if agent not in known:
            named = f"they name {quoted(sorted(known))}" if known else "they name no agents"
            raise BigTwoError(f"{quoted(agent)} plays in none of the records; {named}")
    chosen = [whole_number(seat, "a seat", 0, players - 1) for seat in np.ravel(seats).tolist()] or range(players)
    wanted = np.zeros((len(names), SEATS), np.bool_)
    for row, table in enumerate(names):
        for seat in chosen:
            wanted[row, seat] = not agents or (seat < len(table) and table[seat] in agents)
    return wanted


def _decisions(final: Deals, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray, Deals]:
    """The record and the turn of each wanted decision, and the deal as it stood then."""
    stored = final.as_plays()
    deals, found = Deals.from_plays(final.book, stored | {"plays": stored["plays"][:, :0]}), []
    for turn, actions in enumerate(stored["plays"].T.astype(np.int64)):
        rows = np.flatnonzero(final.positions["turns"] > turn)
        kept = rows[(np.diff(deals.legal(rows)[1]) > 1) & wanted[rows, deals.positions["turn"][rows]]]
        found.append((kept, np.full(len(kept), turn), deals.take(kept)))
        deals.play(rows, actions[rows])
    if not sum(len(kept) for kept, _, _ in found):
        raise BigTwoError("the records hold no decision by the chosen seats and agents")
    records, turns, positions = zip(*found, strict=True)
    order = np.argsort(np.concatenate(records), kind="stable")
    return np.concatenate(records)[order], np.concatenate(turns)[order], _joined(positions).take(order)


def _following(players: np.ndarray) -> np.ndarray:
    """For each row, the next that has the same number, or -1."""
    order, following = np.argsort(players, kind="stable"), np.full(len(players), -1)
    same = players[order[1:]] == players[order[:-1]]
    following[order[:-1][same]] = order[1:][same]
    return following


def _joined(parts: Sequence[Deals]) -> Deals:
    positions = joined_positions(part.positions for part in parts)
    return Deals(parts[0].book, positions, np.concatenate([part.hands for part in parts]))
