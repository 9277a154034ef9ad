"""`bigtwo replay`: check and show recorded deals."""

from collections.abc import Iterator
from typing import Annotated

import tyro

from bigtwo_env import BigTwoError, Game, replay
from bigtwo_env.errors import printable
from bigtwo_env.game import Record
from bigtwo_env.records import numbered_records
from bigtwo_env.support.files import located
from bigtwo_env.support.json_stream import Place


def run(args: list[str]) -> None:
    tyro.cli(replay_file, args=args, prog="bigtwo replay", config=(tyro.conf.FlagCreatePairsOff,))


def replay_file(
    file: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="FILE")],
    line: int | None = None,
    quiet: bool = False,
) -> None:
    """Replay recorded deals, and stop at the first with an illegal play or wrong scores.

    Args:
        file: Records: JSON Lines or JSON, which may be compressed with gzip.
        line: Replay only the deals that start on this line.
        quiet: Check the deals without showing them.
    """
    deals = unfinished = 0
    for place, record in numbered_records(file) if line is None else _on_line(file, line):
        with located(f"{file}, {place}"):
            game = replay(record)
        deals, unfinished = deals + 1, unfinished + (not game.over)
        if not quiet:
            print(f"{str(place).capitalize()}: {game.rules}", *_story(game, record.get("agents") or []), "", sep="\n")
    if not deals:
        raise BigTwoError(f"{file} holds no deal" + ("" if line is None else f" on line {line}"))
    print(f"{deals:,} deal{'s' * (deals != 1)} checked, none wrong" + f"; {unfinished:,} unfinished" * (unfinished > 0))


def _on_line(file: str, line: int) -> Iterator[tuple[Place, Record]]:
    for place, record in numbered_records(file):
        if place.line == line:
            yield place, record
        # Only an array has several deals on a line. Reading no further lets a later line be damaged.
        if place.line > line or (place.line == line and place.item is None):
            return


def _story(game: Game, agents: list[str]) -> Iterator[str]:
    view = game.view(0)
    for seat, hand in enumerate(game.record()["hands"]):
        yield f"  seat {seat}: {hand}" + (f"  ({printable(agents[seat])})" if seat < len(agents) else "")
    if view.shown:
        yield f"  shown: {view.shown}"
    if view.leader is not None:
        yield f"  free lead: seat {view.leader}"
    for turn, (seat, play) in enumerate(view.history, 1):
        yield f"  {turn:>4}. seat {seat}  {play}"
    yield (
        f"  scores: {' '.join(f'{score:+}' for score in game.scores)}" if game.scores else f"  seat {game.turn} to move"
    )
