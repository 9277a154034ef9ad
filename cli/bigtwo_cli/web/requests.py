"""The bodies of the requests that a page may send."""

from typing import Any

from pydantic import Field

from bigtwo_env.support.validation import Settings


class Seen(Settings):
    version: int


class Move(Seen):
    cards: list[str] = Field(max_length=13)


class UnderRules(Settings):
    """`rules` is a preset's name or an object of options, and never a path."""

    rules: str | dict[str, Any] = "standard"


class NewTable(UnderRules):
    opponent: str = "expert"
    player: str = ""
    winner_leads: bool = False
    deals: int | None = None
    target: int | None = None


class Watch(UnderRules):
    agent: str = "expert"
    opponent: str = "expert"


class OneDeal(Settings):
    record: dict[str, Any]


class OneSeat(OneDeal):
    seat: int


class Moment(OneDeal):
    """`turns` counts those that have been taken. `agent` is asked for its opinion, or holds the other seats."""

    turns: int = Field(ge=0)
    agent: str = "expert"
    player: str = ""
