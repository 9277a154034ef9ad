"""`bigtwo replay`: check and show recorded deals."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated

import tyro

from bigtwo_cli.flags.numbers import OptionalWhole
from bigtwo_env.errors import printable
from bigtwo_env.files import located
from bigtwo_env.reading.logs import Convention, Reading, conventions_found
from bigtwo_env.reading.records import reading_of, records_on_line


def run(args: list[str]) -> None:
    tyro.cli(replay_file, args=args, prog="bigtwo replay", config=(tyro.conf.FlagCreatePairsOff,))


def replay_file(
    file: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="FILE")],
    line: OptionalWhole = None,
    quiet: bool = False,
) -> None:
    """Replay recorded deals, and stop at the first with an illegal play or wrong scores.

    Args:
        file: Records: JSON Lines or JSON, which may be compressed with gzip.
        line: Replay only the deals that start on this line.
        quiet: Check the deals without showing them.
    """
    deals = unfinished = 0
    conventions: Counter[Convention] = Counter()
    for place, record in records_on_line(file, line):
        with located(f"{file}, {place}"):
            game = (reading := reading_of(record)).game
        conventions[reading.convention] += 1
        deals, unfinished = deals + 1, unfinished + (not game.over)
        if not quiet:
            print(f"{str(place).capitalize()}: {game.rules}", *_story(reading), "", sep="\n")
    for sentence in conventions_found(conventions):
        print(sentence)
    print(f"{deals:,} deal{'s' * (deals != 1)} checked, none wrong" + f"; {unfinished:,} unfinished" * (unfinished > 0))


def _story(reading: Reading) -> Iterator[str]:
    game, view = reading.game, reading.game.view(0)
    for seat, (hand, name) in enumerate(zip(game.record()["hands"], reading.names, strict=True)):
        yield f"  seat {seat}: {hand}" + (f"  ({printable(name)})" if name else "")
    if view.shown:
        yield f"  shown: {view.shown}"
    if view.leader is not None:
        yield f"  free lead: seat {view.leader}"
    for number, (seat, play) in zip(reading.numbers, view.history, strict=True):
        yield f"  {f'{number}.' if number else '':>5} seat {seat}  {play}"
    yield (
        f"  scores: {' '.join(f'{score:+}' for score in game.scores)}" if game.scores else f"  seat {game.turn} to move"
    )
