"""All of a server's tables."""

import threading
from itertools import count

from bigtwo_cli.web.deal import Deal
from bigtwo_cli.web.folder import DealFolder, Saved
from bigtwo_cli.web.opponents import Opponents
from bigtwo_cli.web.refusals import Refused
from bigtwo_cli.web.sitting import Sitting
from bigtwo_cli.web.table import House, State, Table
from bigtwo_env import Game, Rules

MOST_OPEN = 100
_MOST_LISTED = 20  # Of those that are finished.


class Tables:
    """With a `seed`, the first deal has that seed and each later one the next. Otherwise no deal has any."""

    def __init__(self, folder: DealFolder, opponents: Opponents, seed: int | None) -> None:
        self._house, self._lock = House(folder, opponents, self.dealt), threading.Lock()
        self._seeds = None if seed is None else count(seed)
        self._tables = {name: Table(name, deals, self._house) for name, deals in folder.tables()}

    def dealt(self, rules: Rules, leader: int | None = None) -> Game:
        return Game(rules, None if self._seeds is None else next(self._seeds), leader=leader)

    def begin(self, deal: Deal, sitting: Sitting) -> State:
        with self._lock:
            if sum(table.is_open for table in self._all()) >= MOST_OPEN:
                raise Refused(f"{MOST_OPEN} tables are open, which is the limit: close one first", 429, "too_many")
            table, state = Table.begin(deal, sitting, self._house)
            self._tables[table.id] = table
        return state

    def find(self, table_id: str) -> Table:
        if table_id not in self._tables:
            raise Refused("there is no such table", 404, "no_table")
        return self._tables[table_id]

    def listings(self) -> list[State]:
        """The open ones and the latest of the rest, the newest first."""
        newest = self._all()[::-1]
        others = [table for table in newest if not table.is_open and not table.sitting.closed]
        return [table.listing() for table in (*(table for table in newest if table.is_open), *others[:_MOST_LISTED])]

    def deals(self) -> list[Saved]:
        return [saved for table in self._all() for saved in table.deals]

    def _all(self) -> list[Table]:
        return list(self._tables.values())
