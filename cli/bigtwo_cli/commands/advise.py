"""`bigtwo advise`."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import islice
from typing import Annotated

import tyro

from bigtwo_agents.coaching.advice import advise_on
from bigtwo_agents.coaching.questions import Question
from bigtwo_cli.flags.numbers import OptionalWhole
from bigtwo_cli.text.advice import ADVICE_KEY, advice_notes
from bigtwo_env import BigTwoError, View
from bigtwo_env.errors import printable
from bigtwo_env.game import Record
from bigtwo_env.reading.history import written
from bigtwo_env.reading.records import records_on_line


@dataclass
class Options:
    """Ranks the legal plays in a position."""

    hand: str = ""
    """The cards that the seat to move holds now."""
    history: str = ""
    """Every turn so far, including passes, separated by commas or semicolons: "3D 3H; pass" is two turns."""
    shown: str | None = None
    """The spare card, with three players."""
    free_lead: bool = False
    """The deal's first seat was given the lead, as the last winner is, and could begin with any play."""
    counts: tuple[int, ...] = ()
    """Instead of a history: how many cards each other seat holds, starting with the next seat."""
    to_beat: str = ""
    """With --counts: the play on the table. Leave it out if you lead."""
    passes: int = 0
    """With --counts: how many seats have passed since that play."""
    seen: str = ""
    """With --counts: any of the cards that were played before."""
    record: Annotated[str | None, tyro.conf.arg(metavar="FILE")] = None
    """Instead of a hand: a file of records."""
    line: OptionalWhole = None
    """With --record: the line of the deal, if the file holds several."""
    turn: OptionalWhole = None
    """With --record: the turn to advise on, counted from 1. An unfinished deal needs none."""
    agent: str = "ppo"
    """The agent that advises: ppo, champion, a baseline or a run. champion also gives expected scores."""
    rules: str | None = None
    """A preset, a TOML file or a run. The default is standard."""
    json: bool = False
    """Print JSON instead of the table."""


def run(args: list[str]) -> None:
    options = tyro.cli(Options, args=args, prog="bigtwo advise", config=(tyro.conf.FlagCreatePairsOff,))
    if not (options.hand or options.record):
        raise BigTwoError("give --hand, or --record")
    told = {field.name: getattr(options, field.name) for field in fields(Question)}
    told["record"] = _record(options.record, options.line)
    view = (question := Question(**told)).view()
    print(*_position(view, question.is_mid_deal), sep="\n", file=sys.stderr)
    ranked = advise_on(view, options.agent)
    if options.json:
        print(json.dumps([vars(advice) | {"play": str(advice.play)} for advice in ranked], indent=2))
        return
    print(f"Advice of {printable(options.agent)}: {ADVICE_KEY}", file=sys.stderr)
    width = max(len(str(advice.play)) for advice in ranked)
    for advice in ranked:
        print(f"{advice.play!s:<{width}}  {advice.probability:6.1%}{advice_notes(advice)}")


def _record(file: str | None, line: int | None) -> Record | None:
    if file is None:
        if line is not None:
            raise BigTwoError("--line needs --record")
        return None
    found = [record for _, record in islice(records_on_line(file, line), 2)]
    if len(found) > 1:
        where = ": choose one with --line" if line is None else " on that line"
        raise BigTwoError(f"{file} holds several deals{where}")
    return found[0]


def _position(view: View, is_mid_deal: bool) -> Iterator[str]:
    """As it was read, so that a person can see a slip in what they typed."""
    yield f"Rules:      {view.rules}"
    if view.leader is not None and not is_mid_deal:
        yield f"Free lead:  seat {view.leader}"
    history = "unknown. With --history the advice is better, because plays and passes give clues to the other hands."
    yield f"History:    {history if is_mid_deal else written(view) or 'none'}"
    if view.shown:
        yield f"Spare card: {view.shown}"
    seats = (f"seat {seat}{' (you)' * (seat == view.seat)}: {count}" for seat, count in enumerate(view.counts))
    yield f"Cards left: {'; '.join(seats)}"
    yield f"Your hand:  {' '.join(view.hand)}"
    yield f"To beat:    {view.to_beat} ({view.to_beat.kind.replace('_', ' ')})" if view.to_beat else "You lead."
