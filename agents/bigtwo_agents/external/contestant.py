"""An entrant in a sealed contest: its players, its faults, and whether it is still in."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import psutil

from bigtwo_agents.agent import Agent, ask
from bigtwo_agents.driver import FORFEIT
from bigtwo_agents.errors import AgentError, position_fields
from bigtwo_agents.external.programs import FailedStart, Program
from bigtwo_agents.statistics.results import Fault
from bigtwo_env import BigTwoError, View, Views
from bigtwo_env.support.threads import side_by_side

MOST_FAULTS = 10  # The one that reaches this number disqualifies.
_KEPT_BETWEEN_MATCHES, _SPARE_MEMORY = 2, 0.2


class Trusted:
    """Stands in for a program: one of our own agents, which remembers nothing."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    def answers(self, views: Views) -> Iterator[int]:
        return iter(ask(self._agent, views).tolist())

    def kill(self) -> list[str]:
        return []

    def close(self) -> None:
        pass


Player = Program | Trusted


class Contestant(Agent):
    """It never moves itself. Each place at a table gets a `Seat`, which has a player to itself until its games end."""

    thread_safe = True

    def __init__(self, name: str, new_player: Callable[[], Player], batch_size: int) -> None:
        self.name, self.batch_size, self._new_player = name, batch_size, new_player
        self.faults, self.disqualified, self.has_played = 0, False, False
        self._lock, self._stopped = threading.Lock(), False
        self._idle: list[Player] = []
        self._busy: set[Player] = set()

    @contextmanager
    def seated(self) -> Iterator["Seat"]:
        seat = Seat(self)
        try:
            yield seat
        except BaseException:
            self.dismiss(seat.player)
            raise
        if seat.player:
            with self._lock:
                self._busy.discard(seat.player)
                self._idle.append(seat.player)

    def call_player(self) -> Player:
        with self._lock:
            try:
                player = self._idle.pop() if self._idle else self._new_player()
            except BigTwoError as error:
                raise FailedStart(error) from None
            self._busy.add(player)
            return player

    def dismiss(self, player: Player | None) -> list[str]:
        """Returns the end of its error output."""
        with self._lock:
            self._busy.discard(player)
        return player.kill() if player else []

    def blame(self, error: BigTwoError, view: View, output: list[str]) -> list[Fault]:
        """The fault, unless the entrant was out already. One that has never managed to start is out at once."""
        with self._lock:
            if self._stopped:
                raise AgentError(f"{self.name} was stopped")
            if self.disqualified:
                return []
            self.faults += 1
            self.disqualified = self.faults >= MOST_FAULTS or (isinstance(error, FailedStart) and not self.has_played)
            message = str(error).partition("\n")[0]
            return [Fault(agent=self.name, message=message, position=position_fields(view), output=output)]

    def rest(self) -> None:
        """Between its matches it keeps few processes, since each of many entrants may hold much memory."""
        memory = psutil.virtual_memory()
        has_room = memory.available > _SPARE_MEMORY * memory.total
        self._finish_all_but(_KEPT_BETWEEN_MATCHES if has_room and not self.disqualified else 0)

    def interrupt(self) -> None:
        """Makes every seat that is waiting for a reply fail at once."""
        self._stopped = True
        for player in self._busy.copy():
            player.kill()

    def close(self) -> None:
        self.interrupt()
        self._finish_all_but(0)

    def _finish_all_but(self, kept: int) -> None:
        with self._lock:
            self._idle, leaving = self._idle[:kept], self._idle[kept:]
        if leaving:
            side_by_side(lambda player: player.close(), leaving)


class Seat(Agent):
    """Answers FORFEIT where its player fails, and then goes on with a new player."""

    def __init__(self, contestant: Contestant) -> None:
        self._contestant, self.name, self.batch_size = contestant, contestant.name, contestant.batch_size
        self.player: Player | None = None
        self.faults: list[Fault] = []

    def act(self, views: Views) -> np.ndarray:
        actions: list[int] = []
        while len(actions) < len(views) and not self._contestant.disqualified:
            try:
                self.player = self.player or self._contestant.call_player()
                for action in self.player.answers(views[len(actions) :] if actions else views):
                    self._contestant.has_played = True
                    actions.append(action)
            except BigTwoError as error:
                output, self.player = self._contestant.dismiss(self.player), None
                self.faults += self._contestant.blame(error, views[len(actions)], output)
                actions.append(FORFEIT)
        return np.array(actions + [FORFEIT] * (len(views) - len(actions)), np.int64)
