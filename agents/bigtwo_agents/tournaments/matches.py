"""One match of a tournament: an agent against a table of another."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bigtwo_agents.arena.duplicates import Block, Pairing
from bigtwo_agents.arena.tally import Tally
from bigtwo_agents.statistics.results import Result
from bigtwo_agents.tournaments.identities import Identity
from bigtwo_agents.tournaments.styles import Style
from bigtwo_env.engine.position import NOBODY
from bigtwo_env.game import Record

SAMPLE_DEALS = 3


class Match(NamedTuple):
    result: Result
    style: dict[str, Any]  # The counts of the agent that sat alone.
    samples: list[Record]
    identities: Sequence[Identity | None] = ()  # Of the two entrants. Format 1 has none, nor has an object.

    @property
    def origins(self) -> list[dict[str, Any]]:
        return (self.result.setup or {})["lineup"][:2]

    @property
    def number(self) -> int:
        """With fresh deals, each number has its own."""
        return (self.result.setup or {}).get("match", 0)


class MatchTally(Tally):
    def __init__(self, pairing: Pairing) -> None:
        super().__init__(pairing)
        self._style = Style()
        self._samples: list[Record] = []

    def add(self, played: Block, workers: int) -> None:
        self._style.add(played)
        for deal in range(played.deals.start, min(played.deals.stop, SAMPLE_DEALS)):
            if played.forfeiter[row := (deal - played.deals.start) * played.pairing.games_per_deal] == NOBODY:
                self._samples.append(played.record(row))
        super().add(played, workers)

    def match(self) -> Match:
        """As far as it has been played."""
        return Match(self.result(), self._style.counts(), self._samples)
