"""What is stored of a table beside each of its deals, under the key `table` of the record."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from bigtwo_env.support.validation import Settings

FORMAT = 2
LONGEST_NAME, MOST_DEALS, HIGHEST_TARGET = 40, 200, 1_000_000


class TableInfo(Settings):
    """`version` counts the table's changes. A request names the one that it saw, so none is carried out twice."""

    player: str = Field(default="", max_length=LONGEST_NAME)
    seat: int = Field(default=0, ge=0, le=3)
    opponent: str
    agent: str  # What `opponent` stood for.
    winner_leads: bool = False
    deals: int | None = Field(default=None, ge=1, le=MOST_DEALS)
    target: int | None = Field(default=None, ge=1, le=HIGHEST_TARGET)
    tally: Literal["scores", "penalties"] = "scores"
    seed: int | None = Field(default=None, ge=0)  # It tells every hand, so no page may get it.
    version: int = 0
    closed: bool = False
    moves: int = 0  # The player's own in this deal, which are those that can be undone.
    hints: int = 0
    undos: int = 0
    second_try: bool = False
    luck: float | None = None  # Of the player's seat, once the deal is over.

    def changed(self, **changes: Any) -> "TableInfo":
        """Without checking every value again, which would take longer than an agent's move."""
        return BaseModel.model_copy(self, update=changes)

    def counting(self, **steps: int) -> "TableInfo":
        return self.changed(**{name: getattr(self, name) + step for name, step in steps.items()})

    @property
    def helped(self) -> bool:
        return bool(self.hints or self.undos or self.second_try)
