"""Plays duplicate deals: the line-up moves round the table, so that each of its places holds each hand once."""

import secrets
from collections import Counter, deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.aliases import frozen_spec
from bigtwo_agents.driver import Driver, first_places, seeds_by_move
from bigtwo_agents.external.bots import Bot
from bigtwo_agents.external.contestant import Contestant, Seat
from bigtwo_agents.language.driving import ModelDriver, fitted
from bigtwo_agents.language.model import LanguageModel
from bigtwo_agents.statistics.results import Fault
from bigtwo_env import Batch, Game, Rules
from bigtwo_env.compiling.jit import GLANCE, give_up_compiling_on
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.engine.position import MOST_TURNS, NOBODY
from bigtwo_env.engine.tables import PASS
from bigtwo_env.game import Record
from bigtwo_env.rules.playbook import playbook
from bigtwo_env.support.seeds import Purpose, one_way_seed, stream_key
from bigtwo_env.support.threads import wait_for

FORCED, LEAD, ANSWER = range(3)


@dataclass(frozen=True)
class Pairing:
    """Who plays which deals."""

    lineup: Sequence[Agent]
    rules: Rules
    deals: int
    seed: int
    purpose: Purpose = Purpose.EVALUATION_DEALS
    fresh: bool = False  # Each deal is played once, and the line-up moves on by a seat from deal to deal.
    sealed: bool = False
    number: int = 0  # Among the pairings of one contest. With `fresh`, each has its own deals.
    setup: Mapping[str, Any] | None = None  # For its results.
    given: Deals | None = None  # In place of the seed's deals.
    review: bool = False

    def lasting_name(self, place: int) -> str:
        """For records, which may be read together with those of other releases."""
        name, spec = self.lineup[place].name, self.setup and self.setup["lineup"][place]["spec"]
        return frozen_spec(name) if spec == frozen_spec(name) else name

    @property
    def games_per_deal(self) -> int:
        return 1 if self.fresh else self.rules.players

    def dealt(self, numbers: range) -> Deals:
        if self.given is not None:
            return self.given.take(numbers)
        key = stream_key(self.seed, self.purpose, *[self.number] * (self.fresh and self.number > 0))
        return Deals.dealt(playbook(self.rules), key, numbers)

    def luck_key(self) -> int:
        """Agents are handed numbers that follow from it."""
        return stream_key(one_way_seed(self.seed, "luck") if self.sealed else self.seed, Purpose.MOVES, self.purpose)


class Block:
    """Some of a pairing's deals, played side by side. A row is a game: by deal, and then by the first agent's seat."""

    def __init__(self, pairing: Pairing, deals: range) -> None:
        self.pairing, self.deals, self.players = pairing, deals, pairing.rules.players
        self.rows = np.arange(len(deals) * pairing.games_per_deal)
        self._first_game = deals.start * pairing.games_per_deal
        dealt = pairing.dealt(deals)
        dealt.skip_openings(np.arange(len(deals)))
        self._batch = Batch.from_raw(dealt.take(self.rows // pairing.games_per_deal), skip_forced=True)
        self.forfeiter = np.full(len(self.rows), NOBODY)  # The seat that forfeited each game.
        self.faults: list[Fault] = []
        self.usage, self._replies = dict[str, Counter[str]](), dict[int, list[dict]]()  # Of language models.
        self.final = Deals.empty(dealt.book, len(self.rows))
        self.scores = np.zeros((len(self.rows), self.players), np.int64)
        self.choices = np.full((len(self.rows), MOST_TURNS), FORCED, np.int8)

    def play(self, stop: Event) -> "Block":
        """In a sealed contest each place has a player of its own, so that no process sees two hands of a deal."""
        with ExitStack() as taken:
            seats = [
                taken.enter_context(agent.seated()) if isinstance(agent, Contestant) else agent
                for agent in self.pairing.lineup
            ]
            self._play_with(seats, stop, taken)
        self.faults = [fault for seat in seats if isinstance(seat, Seat) for fault in seat.faults]
        return self

    def _play_with(self, agents: Sequence[Agent], stop: Event, held: ExitStack) -> None:
        games = np.frombuffer(secrets.token_bytes(self.scores.nbytes), np.int64).reshape(self.scores.shape)
        self._driver, self._firsts = Driver(self._batch, agents, games=games), first_places(agents)
        if any(isinstance(agent, LanguageModel) for agent in agents):
            self._driver = asking = ModelDriver(self._batch, agents, games, self._first_game)
            held.callback(asking.close)
            self.usage, self._replies = asking.usage, asking.replies
        seated = self._firsts[(np.arange(self.players) - self.seats(0)[:, None]) % self.players]
        seeds = seeds_by_move(self._batch, self.pairing.luck_key(), self._first_game)
        forfeit = self._forfeit if self.pairing.sealed else None
        for rows, scores in self._driver.play(self.rows, seated, seeds, self._note_choices, forfeit):
            if len(rows):
                self.final.put(*self._batch.ended())
                self.scores[rows] = scores
            if stop.is_set():
                break

    def _forfeit(self, rows: np.ndarray) -> None:
        deals = self._batch.raw.take(rows)
        self.final.put(rows, deals)
        self.forfeiter[rows], self.scores[rows] = deals.positions["turn"], deals.forfeit_scores()

    def seats(self, place: int) -> np.ndarray:
        """Where a place of the line-up sat in each game."""
        return (self._first_game + self.rows + place) % self.players

    def thinking(self, place: int) -> tuple[float, int]:
        """The seconds and the moves of the agent in this place."""
        return self._driver.seconds[self._firsts[place]], self._driver.moves[self._firsts[place]]

    def record(self, row: int) -> Record:
        record = Game.from_raw(self.final, row).record()
        places = ((seat - self._first_game - row) % self.players for seat in range(self.players))
        record["agents"] = [self.pairing.lasting_name(place) for place in places]
        return {**record, "replies": fitted(self._replies[row])} if row in self._replies else record

    def _note_choices(self, rows: np.ndarray, actions: np.ndarray) -> None:
        positions = self._batch.raw.positions
        self.choices[rows, positions["turns"][rows]] = np.where(positions["to_beat"][rows] == PASS, LEAD, ANSWER)


def play_blocks(pairing: Pairing, workers: int) -> Generator[Block, None, None]:
    """The pairing's blocks, in order. Close the generator to stop early."""
    stop = Event()

    def play(deals: range) -> Block:
        return Block(pairing, deals).play(stop)

    if workers == 1 or not all(agent.thread_safe for agent in pairing.lineup):
        yield from map(play, _cut(pairing))
        return
    ahead: deque[Future[Block]] = deque()
    with ThreadPoolExecutor(workers, "arena", give_up_compiling_on, (stop,)) as pool:
        try:
            for deals in _cut(pairing):
                ahead.append(pool.submit(play, deals))
                if len(ahead) > 2 * workers:
                    yield _next_block(ahead)
            while ahead:
                yield _next_block(ahead)
        finally:
            stop.set()
            _abandon(ahead, pairing.lineup)


def _cut(pairing: Pairing) -> Iterator[range]:
    """Never by the number of workers, since a torch network's rounding may depend on what shares its batch.

    Blocks with a slow agent start small, so that an early failure leaves some results. A model needs many games.
    """
    models = [agent.batch_size for agent in pairing.lineup if isinstance(agent, LanguageModel)]
    games = max(models, default=min(agent.batch_size for agent in pairing.lineup))
    most = max(1, games // pairing.games_per_deal)
    start, size = 0, 1 if games < Agent.batch_size and not (pairing.sealed or models) else most
    while start < pairing.deals:
        yield range(start, min(start + size, pairing.deals))
        start, size = start + size, min(2 * size, most)


def _next_block(ahead: deque[Future[Block]]) -> Block:
    """It stays in the queue while it is awaited, so that Ctrl-C stops it too."""
    wait_for([ahead[0]])
    return ahead.popleft().result()


def _abandon(ahead: Sequence[Future[Block]], lineup: Sequence[Agent]) -> None:
    running = [future for future in ahead if not future.cancel()]
    while wait(running, timeout=GLANCE).not_done:
        for agent in lineup:
            if isinstance(agent, Bot | Contestant):
                agent.interrupt()
