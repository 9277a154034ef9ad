"""The three ways to tell a position that one wants advice on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bigtwo_env import BigTwoError, View
from bigtwo_env.errors import quoted
from bigtwo_env.game import Record
from bigtwo_env.notation import Cards
from bigtwo_env.reading.history import read_position
from bigtwo_env.reading.mid_deal import mid_deal_position
from bigtwo_env.reading.records import reading_of
from bigtwo_env.rules import RulesLike

_WITH_HISTORY, _BARE = ("history", "shown", "free_lead"), ("counts", "to_beat", "passes", "seen")


@dataclass(frozen=True)
class Question:
    """The fields are the arguments of `advise`."""

    hand: Cards = ""
    history: str | Sequence[Cards] = ()
    shown: Cards | None = None
    rules: RulesLike | None = None
    free_lead: bool = False
    counts: Sequence[int] | None = None
    to_beat: Cards = ""
    passes: int = 0
    seen: Cards = ""
    record: Record | None = None
    turn: int | None = None

    @property
    def is_mid_deal(self) -> bool:
        return bool(self._given(_BARE))

    def view(self) -> View:
        if not isinstance(self.free_lead, bool | np.bool_):
            raise BigTwoError(f"free_lead must be True or False, not {quoted(self.free_lead)}")
        if self.record is not None:
            self._refuse(("hand", "rules", *_WITH_HISTORY, *_BARE), "a record tells the whole position")
            return reading_of(self.record).view_before(self.turn)
        if self.turn is not None:
            raise BigTwoError("a turn needs a record: give one, or leave the turn out")
        rules = "standard" if self.rules is None else self.rules
        if not self.is_mid_deal:
            return read_position(rules, self.hand, self.history, self.shown, self.free_lead)
        self._refuse(_WITH_HISTORY, f"{self._given(_BARE)[0]} is for a position without its history")
        return mid_deal_position(
            rules, self.hand, () if self.counts is None else self.counts, self.to_beat, self.passes, self.seen
        )

    def _given(self, names: Sequence[str]) -> list[str]:
        values = {name: getattr(self, name) for name in names}
        return [name for name, value in values.items() if isinstance(value, np.ndarray) or value]

    def _refuse(self, names: Sequence[str], reason: str) -> None:
        if given := self._given(names):
            raise BigTwoError(f"{reason}, so leave out {' and '.join(given)}")
