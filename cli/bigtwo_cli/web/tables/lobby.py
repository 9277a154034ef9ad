"""The lobby, which opens, finds and lists a server's tables."""

import threading
from itertools import count, repeat
from typing import Any

from bigtwo_cli.web.tables.deal import Deal, view_after
from bigtwo_cli.web.tables.folder import DealFolder
from bigtwo_cli.web.tables.info import MOST_DEALS, TableInfo
from bigtwo_cli.web.tables.opponents import Opponents
from bigtwo_cli.web.tables.refusals import Refused, refused_as
from bigtwo_cli.web.tables.scores import score_rows
from bigtwo_cli.web.tables.table import State, Table
from bigtwo_env import Match, Rules
from bigtwo_env.game import Record
from bigtwo_env.reading.records import checked_record, player_name

MOST_OPEN = 100
_MOST_LISTED = 20  # Of those that are finished.


class Lobby:
    """With a `seed`, the first table has that seed, and each later one the first that no earlier match can reach."""

    def __init__(self, folder: DealFolder, opponents: Opponents, seed: int | None) -> None:
        self._folder, self._opponents, self._lock = folder, opponents, threading.Lock()
        self._beginning = 0  # Tables whose agents are still taking their first turns.
        self.seeds = repeat(None) if seed is None else count(seed, MOST_DEALS)
        self._tables = {name: Table(name, deals, folder, opponents) for name, deals in folder.tables()}

    def begin(self, rules: Rules, opponent: str, player: str, **terms: Any) -> State:
        info = self._info(opponent, player, **terms)
        with refused_as("no_penalties"):
            match = Match(rules, next(self.seeds), tally=info.tally)
        return self._open(Deal(match.game), info.changed(seed=match.seed))

    def try_again(self, record: Record, turns: int, agent: str, player: str) -> State:
        """The player takes the seat that is to move after so many turns."""
        if None in checked_record(record)["hands"]:
            raise Refused("a deal can be tried again only if every hand is known")
        info = self._info(agent, player, seat=view_after(record, turns).seat, second_try=True, deals=1)
        return self._open(Deal.of(record, turns), info)

    def find(self, table_id: str) -> Table:
        if table_id not in self._tables:
            raise Refused("there is no such table", 404, "no_table")
        return self._tables[table_id]

    def listings(self) -> list[State]:
        """The open ones and the latest of the rest, the newest first."""
        newest = self._all()[::-1]
        others = [table for table in newest if not table.is_open and not table.info.closed]
        return [table.listing() for table in (*(table for table in newest if table.is_open), *others[:_MOST_LISTED])]

    def scores(self) -> State:
        rows = score_rows(saved for table in self._all() for saved in table.deals)
        return {"rows": [row | {"outdated": row["agent"] != self._opponents.identity(row["opponent"])} for row in rows]}

    def _info(self, opponent: str, player: str, **terms: Any) -> TableInfo:
        return TableInfo(
            opponent=opponent, agent=self._opponents.identity(opponent), player=player_name(player), **terms
        )

    def _open(self, deal: Deal, info: TableInfo) -> State:
        with self._lock:
            if self._beginning + sum(table.is_open for table in self._all()) >= MOST_OPEN:
                raise Refused(f"{MOST_OPEN} tables are open, which is the limit: close one first", 429, "too_many")
            self._beginning += 1
        table = Table(self._folder.new_id(), [], self._folder, self._opponents)
        try:
            return table.begin(deal, info)
        finally:
            with self._lock:
                self._beginning -= 1
                if table.deals:
                    self._tables[table.id] = table

    def _all(self) -> list[Table]:
        return list(self._tables.values())
