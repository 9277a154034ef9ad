"""Plays games in which models have seats. Each game goes on when its own reply comes, and waits for no other."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.driver import Driver
from bigtwo_agents.jobs.notices import notice
from bigtwo_agents.language.model import LanguageModel, Turn, wait_for_one
from bigtwo_env import Batch
from bigtwo_env.reading.records import LONGEST_RECORD

_QUIET = 30  # Seconds between signs of life.


class ModelDriver(Driver):
    """`first_game` is the number of row 0 in its match. `replies` is by row, and `usage` by each model's name."""

    def __init__(self, batch: Batch, agents: Sequence[Agent], games: np.ndarray, first_game: int) -> None:
        super().__init__(batch, agents, games=games)
        self._models = {number: agent for number, agent in enumerate(agents) if isinstance(agent, LanguageModel)}
        self._match = [one.kept.name if isinstance(one, LanguageModel) and one.kept else one.name for one in agents]
        self._first_game, self._told_at, self._asked = first_game, time.monotonic(), dict[int, Future[Turn]]()
        self.replies: defaultdict[int, list[dict]] = defaultdict(list)
        self.usage: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def close(self) -> None:
        for turn in self._asked.values():
            turn.cancel()

    def _split(self, rows: np.ndarray, movers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        for row, number in zip(rows.tolist(), movers.tolist(), strict=True):
            if number in self._models and row not in self._asked:
                self._asked[row] = self._models[number].start(self.batch.view(row), self._match, self._first_game + row)
        while (waits := np.isin(rows, [row for row, turn in self._asked.items() if not turn.done()])).all():
            wait_for_one(self._asked.values())
            if time.monotonic() > self._told_at + _QUIET:
                self._told_at, requests = time.monotonic(), sum(counts["requests"] for counts in self.usage.values())
                notice(f"{len(rows):,} of the {self.batch.size:,} games at hand go on, after {requests:,} requests")
        return rows[~waits], movers[~waits], rows[waits]

    def _ask(self, number: int, rows: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        if number not in self._models:
            return super()._ask(number, rows, seeds)
        return np.array([self._take(number, row) for row in rows.tolist()])

    def _take(self, number: int, row: int) -> int:
        (action, replies, valid), usage = self._asked.pop(row).result(), self.usage[self._models[number].name]
        turn = int(self.batch.raw.positions["turns"][row]) + 1
        self.replies[row].append({"turn": turn, "texts": [reply.text for reply in replies], "valid": valid})
        self.moves[number] += 1
        usage.update(turns=1, invalid=int(not valid), requests=len(replies))
        for reply in replies:
            self.seconds[number] += reply.seconds
            usage.update(reply.tokens)
        return action


def fitted(replies: list[dict]) -> list[dict]:
    """Replies that would take their record past its limit lose their beginnings."""
    while len(json.dumps(replies)) > 0.9 * LONGEST_RECORD:
        most = max(len(text) for turn in replies for text in turn["texts"]) * 3 // 4
        replies = [turn | {"texts": [text[-most:] for text in turn["texts"]]} for turn in replies]
    return replies
