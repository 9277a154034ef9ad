"""One match of a tournament: an agent against a table of another."""

from typing import Any, NamedTuple

from bigtwo_agents.arena.duplicates import Block, Pairing
from bigtwo_agents.arena.tally import Tally
from bigtwo_agents.statistics.results import Result
from bigtwo_agents.tournaments.styles import Style
from bigtwo_env.engine.position import NOBODY
from bigtwo_env.game import Record

SAMPLE_DEALS = 3


class Match(NamedTuple):
    result: Result
    style: dict[str, Any]  # The counts of the agent that sat alone.
    samples: list[Record]


class MatchTally:
    def __init__(self, pairing: Pairing) -> None:
        self._tally, self._style = Tally(pairing), Style()
        self._samples: list[Record] = []

    def add(self, played: Block) -> None:
        self._style.add(played)
        for deal in range(played.deals.start, min(played.deals.stop, SAMPLE_DEALS)):
            if played.forfeiter[row := (deal - played.deals.start) * played.pairing.games_per_deal] == NOBODY:
                self._samples.append(played.record(row))
        self._tally.add(played)

    def match(self) -> Match | None:
        """As far as it has been played."""
        return Match(self._tally.result(), self._style.counts(), self._samples) if self._tally.deals else None
