"""The one loop that asks agents for their plays and steps a batch."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from bigtwo_agents.agent import Agent, ask, check_choice
from bigtwo_agents.jobs.setting_up import set_ups
from bigtwo_env import Batch, IllegalPlay
from bigtwo_env.support.seeds import move_seeds

CALLER = -1  # In place of an agent's number: the caller moves for this seat.
FORFEIT = -1  # In place of an action, from an agent that failed in a sealed contest.
Seeds = Callable[[np.ndarray], np.ndarray]  # A seed for the next move in each of these rows.
Watcher = Callable[[np.ndarray, np.ndarray], None]  # Told some rows and their actions, before those are taken.


def first_places(agents: Sequence[Agent]) -> np.ndarray:
    """An agent that is listed several times goes by its first place, so that it is asked once for all its seats."""
    return np.array([[other is agent for other in agents].index(True) for agent in agents])


def seeds_by_move(batch: Batch, key: int, first_game: int = 0) -> Seeds:
    """Seeds that depend on the game's number and the turn alone."""
    turns = batch.raw.positions["turns"]
    return lambda rows: move_seeds(key, first_game + rows, turns[rows])


class Driver:
    """Plays `agents` on a batch. `movers` and `seated` give an agent by its number in that list.

    Drivers on several threads must share a `lock`, which is held while an agent that is not `thread_safe` moves.
    Without `ask_forced`, no agent is asked about a turn with one legal play. `games` has a number for each row and
    seat, from which its `game_id` is made. `seconds` and `moves` leave out the moves that waited for any set-up.
    """

    def __init__(
        self,
        batch: Batch,
        agents: Sequence[Agent],
        *,
        lock: AbstractContextManager[Any] | None = None,
        ask_forced: bool = True,
        games: np.ndarray | None = None,
    ) -> None:
        self._games = games
        self.batch, self._agents, self._lock, self._ask_forced = batch, agents, lock, ask_forced
        self.seconds, self.moves = [0.0] * len(agents), [0] * len(agents)

    def play(
        self,
        rows: np.ndarray,
        seated: np.ndarray,
        seeds: Seeds,
        watch: Watcher | None = None,
        forfeit: Callable[[np.ndarray], None] | None = None,
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Plays each row until its deal ends, or reaches a seat for which `seated`, by row and seat, says CALLER.

        After each step it yields the rows that ended, and their scores. `batch.ended()` then has their deals.
        Only with `forfeit` may an agent answer FORFEIT. It is told those rows, which are played no further.
        """
        turn = self.batch.raw.positions["turn"]
        while True:
            movers = seated[rows, turn[rows]]
            (ours,) = (movers != CALLER).nonzero()
            if not len(ours):
                return
            rows, movers, waiting = self._split(rows[ours], movers[ours])
            actions = self.choose(rows, movers, seeds(rows))
            if forfeit and not (kept := actions != FORFEIT).all():
                forfeit(rows[~kept])
                rows, movers, actions = rows[kept], movers[kept], actions[kept]
            if watch:
                watch(rows, actions)
            scores, done = self.step(actions, rows, movers)
            (ended,) = done.nonzero()
            yield rows[ended], scores.take(ended, axis=0)
            rows = np.union1d(rows[~done], waiting) if len(waiting) else rows[~done]

    def choose(self, rows: np.ndarray, movers: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        """An action for each row. Where the mover is CALLER, the caller must fill it in."""
        actions = np.empty(len(rows), np.int64)
        if not self._ask_forced:
            legal, offsets = self.batch.legal(rows)
            actions, movers = legal[offsets[:-1]], np.where(np.diff(offsets) > 1, movers, CALLER)
        for number, agent in enumerate(self._agents):
            (own,) = (movers == number).nonzero()
            if 0 < len(own) == len(rows) <= agent.batch_size:
                return self._ask(number, rows, seeds)
            for start in range(0, len(own), size := max(1, agent.batch_size)):
                part = own[start : start + size]
                actions[part] = self._ask(number, rows[part], seeds[part])
        return actions

    def step(self, actions: np.ndarray, rows: np.ndarray, movers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `Batch.step`, but an illegal action is laid to the agent that chose it."""
        try:
            return self.batch.step(actions, rows)
        except IllegalPlay:
            for row, number, action in zip(rows, movers, actions.tolist(), strict=True):
                if number != CALLER:
                    check_choice(self._agents[number].name, self.batch.view(row), action)
            raise

    def _split(self, rows: np.ndarray, movers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows that can move now, their movers, and the rows that must wait for a later step."""
        return rows, movers, rows[:0]

    def _ask(self, number: int, rows: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        views = self.batch.views(rows, seeds)
        if self._games is not None:
            views.games = self._games[rows, views.turn]
        agent, ended, start = self._agents[number], set_ups.ended, time.perf_counter()
        if agent.thread_safe or self._lock is None:
            actions = ask(agent, views)
        else:
            with self._lock:
                actions = ask(agent, views)
        if set_ups.none_since(ended):
            self.seconds[number] += time.perf_counter() - start
            self.moves[number] += len(views)
        return actions
