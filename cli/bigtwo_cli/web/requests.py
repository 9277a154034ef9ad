"""The bodies of the requests that a page may send. Their fields are the arguments of the work that they ask for."""

from typing import Annotated, Any

from pydantic import Field, PlainValidator

from bigtwo_env import Rules
from bigtwo_env.rules import untrusted_rules
from bigtwo_env.support.validation import Settings


class AtVersion(Settings):
    """The version of the table that the page saw."""

    version: int


class Move(AtVersion):
    cards: list[str] = Field(max_length=13)


class UnderRules(Settings):
    """`rules` is a preset's name or an object of options, and never a path."""

    rules: Annotated[Rules, PlainValidator(untrusted_rules)] = Rules()


class NewTable(UnderRules):
    opponent: str = "expert"
    player: str = ""
    winner_leads: bool = False
    deals: int | None = None
    target: int | None = None
    tally: str = "scores"


class Watch(UnderRules):
    agent: str = "expert"
    opponent: str = "expert"


class OneDeal(Settings):
    record: dict[str, Any]


class OneSeat(OneDeal):
    seat: int
    since: int = 0  # So many turns are left out.


class Position(OneDeal):
    """`turns` counts those that have been taken. `agent` is asked for its opinion, or holds the other seats."""

    turns: int = Field(ge=0)
    agent: str = "expert"


class SecondTry(Position):
    player: str = ""
