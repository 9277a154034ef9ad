"""Plays duplicate deals: the line-up moves round the table, so that each of its places holds each hand once."""

import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from threading import Event

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.bots import Bot
from bigtwo_agents.errors import AgentError, IllegalChoice, crash
from bigtwo_agents.luck import move_seeds
from bigtwo_agents.protocol import position_text
from bigtwo_env import Batch, BigTwoError, Game, IllegalPlay, Rules, Views
from bigtwo_env.engine.position import MOST_TURNS
from bigtwo_env.engine.tables import PASS
from bigtwo_env.game import Record
from bigtwo_env.refusals import check_action
from bigtwo_env.seeds import Purpose, stream_key

FORCED, LEAD, ANSWER = range(3)


@dataclass(frozen=True)
class Match:
    """Who plays which deals."""

    lineup: Sequence[Agent]
    rules: Rules
    deals: int
    seed: int
    purpose: Purpose = Purpose.EVALUATION_DEALS


class Round:
    """Some of a match's deals, played side by side. A row is a game: deal by deal, and in each, by the first's seat."""

    def __init__(self, match: Match, deals: range) -> None:
        self.match, self.deals, self.players = match, deals, match.rules.players
        self.rows = np.arange(len(deals) * self.players)
        self._batch = batch = Batch(match.rules, len(self.rows), 0, skip_forced=True)
        self.book = batch._book
        batch._restart(stream_key(match.seed, match.purpose), deals.start)
        batch._positions = batch._positions.take(self.rows // self.players)
        batch._hands = batch._hands.take(self.rows // self.players, axis=0)
        self._luck = stream_key(match.seed, Purpose.MOVES, match.purpose)
        # An agent that holds several places goes by the first of them.
        self._firsts = np.array([[other is agent for other in match.lineup].index(True) for agent in match.lineup])
        self.positions, self.hands = np.empty_like(batch._positions), np.empty_like(batch._hands)  # At the end.
        self.scores = np.zeros((len(self.rows), self.players), np.int64)
        self.choices = np.full((len(self.rows), MOST_TURNS), FORCED, np.int8)
        self._seconds, self._moves = np.zeros(self.players), np.zeros(self.players, np.int64)

    def play(self, stop: Event) -> "Round":
        live = self.rows
        while len(live) and not stop.is_set():
            live = self._step(live)
        return self

    def seats(self, place: int) -> np.ndarray:
        """Where a place of the line-up sat in each game."""
        return (self.rows + place) % self.players

    def thinking(self, place: int) -> tuple[float, int]:
        """The seconds and the moves of the agent in this place."""
        return float(self._seconds[self._firsts[place]]), int(self._moves[self._firsts[place]])

    def record(self, row: int) -> Record:
        record = Game._resume(self.book, self.positions, self.hands, row).record()
        record["agents"] = [self.match.lineup[(seat - row) % self.players].name for seat in range(self.players)]
        return record

    def _step(self, live: np.ndarray) -> np.ndarray:
        """Takes a turn in each game that is still on, and returns those that still are."""
        positions = self._batch._positions
        turns = positions["turns"][live]
        self.choices[live, turns] = np.where(positions["to_beat"][live] == PASS, LEAD, ANSWER)
        movers = self._firsts[(positions["turn"][live] - live) % self.players]
        seeds = move_seeds(self._luck, self.deals.start * self.players + live, turns)
        actions = np.empty(len(live), np.int64)
        for place in range(self.players):
            if len(own := np.flatnonzero(movers == place)):
                actions[own] = self._ask(place, self._batch.views(live[own], seeds[own]))
        try:
            scores, done = self._batch.step(actions, live)
        except IllegalPlay:
            self._blame(live, movers, actions)
            raise
        for rows, final, hands in self._batch._ended:
            self.positions[rows], self.hands[rows], self.scores[rows] = final, hands, scores[done]
        return live[~done]

    def _ask(self, place: int, views: Views) -> np.ndarray:
        agent, start = self.match.lineup[place], time.perf_counter()
        try:
            actions = np.asarray(agent.act(views))
        except BigTwoError:
            raise
        except (Exception, SystemExit) as error:
            asked = f"it was asked about {len(views)} positions, the first being: {position_text(views[0])}"
            raise AgentError(f"{agent.name} raised {crash(error)}\n{asked}") from error
        self._seconds[place] += time.perf_counter() - start
        self._moves[place] += len(views)
        if actions.shape != (len(views),) or actions.dtype.kind not in "iu":
            found = f"{actions.dtype} of shape {actions.shape}"
            raise AgentError(f"{agent.name} must return a whole number for each of {len(views)} views, not {found}")
        return actions

    def _blame(self, live: np.ndarray, movers: np.ndarray, actions: np.ndarray) -> None:
        for view, place, action in zip(self._batch.views(live), movers, actions.tolist(), strict=True):
            try:
                check_action(self.book, view._position, view._hand, action)
            except IllegalPlay as error:
                name = self.match.lineup[place].name
                raise IllegalChoice(f"{name} played illegally: {error}\nposition: {position_text(view)}") from None


def play_rounds(match: Match, workers: int) -> Generator[Round, None, None]:
    """The match's rounds, in order. Close the generator to stop early."""
    stop = Event()

    def play(deals: range) -> Round:
        return Round(match, deals).play(stop)

    if workers == 1 or not all(agent.thread_safe for agent in match.lineup):
        yield from map(play, _cut(match))
        return
    ahead: deque[Future[Round]] = deque()
    with ThreadPoolExecutor(workers, thread_name_prefix="arena") as pool:
        try:
            for deals in _cut(match):
                ahead.append(pool.submit(play, deals))
                if len(ahead) > 2 * workers:
                    yield _next_round(ahead)
            while ahead:
                yield _next_round(ahead)
        finally:
            stop.set()
            _abandon(ahead, match.lineup)


def _cut(match: Match) -> Iterator[range]:
    """Never by the number of workers, since a network's rounding may depend on what shares its batch.

    Rounds with a slow agent start small, so that an early failure leaves some results.
    """
    games = min(agent.batch_size for agent in match.lineup)
    most = max(1, games // match.rules.players)
    start, size = 0, 1 if games < Agent.batch_size else most
    while start < match.deals:
        yield range(start, min(start + size, match.deals))
        start, size = start + size, min(2 * size, most)


def _next_round(ahead: deque[Future[Round]]) -> Round:
    """It stays in the queue while it is awaited, so that Ctrl-C stops it too."""
    wait([ahead[0]])
    return ahead.popleft().result()


def _abandon(ahead: Sequence[Future[Round]], lineup: Sequence[Agent]) -> None:
    running = [future for future in ahead if not future.cancel()]
    while wait(running, timeout=0.1).not_done:
        for agent in lineup:
            if isinstance(agent, Bot):
                agent.interrupt()
