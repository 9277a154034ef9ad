"""`bigtwo replay`: check and show recorded deals."""

import sys
import textwrap
from collections.abc import Iterator
from typing import Annotated

import tyro

from bigtwo_cli.flags.numbers import OptionalWhole
from bigtwo_env.errors import printable, printable_lines
from bigtwo_env.reading.logs import Reading, conventions_found
from bigtwo_env.reading.sources import Replayer, entries_of


def run(args: list[str]) -> None:
    tyro.cli(replay_file, args=args, prog="bigtwo replay", config=(tyro.conf.FlagCreatePairsOff,))


def replay_file(
    file: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="FILE")],
    line: OptionalWhole = None,
    quiet: bool = False,
    winner_leads: bool = False,
    skip_bad: bool = False,
) -> None:
    """Replay recorded deals, and name each one that has an illegal play or wrong scores.

    Args:
        file: Records: JSON Lines or JSON, which may be compressed with gzip.
        line: Replay only the deals that start on this line.
        quiet: Check the deals without showing them.
        winner_leads: A record without a leader may begin with a free lead.
        skip_bad: End with status 0 although some deals do not replay.
    """
    replayer, unfinished = Replayer(winner_leads, _complain), 0
    for entry, reading in replayer.good(entries_of(file, line)):
        unfinished += not reading.game.over
        if not quiet:
            print(f"{str(entry.place).capitalize()}: {reading.game.rules}", *_story(reading), "", sep="\n")
    for sentence in conventions_found(replayer.conventions):
        print(sentence)
    deals = replayer.conventions.total()
    (summary,) = replayer.verdict(skip_bad) or [f"{deals:,} deal{'s' * (deals != 1)} checked, none wrong"]
    print(summary + f"; {unfinished:,} unfinished" * (unfinished > 0))


def _complain(fault: str) -> None:
    print(f"bigtwo: {fault}", file=sys.stderr)


def _story(reading: Reading) -> Iterator[str]:
    game, record = reading.game, reading.game.record()
    for seat, (hand, name) in enumerate(zip(record["hands"], reading.names, strict=True)):
        yield f"  seat {seat}: {hand or 'not known'}" + (f"  ({printable(name)})" if name else "")
    if record["shown"]:
        yield f"  shown: {record['shown']}"
    if record["leader"] is not None:
        yield f"  free lead: seat {record['leader']}"
    for number, (seat, play) in zip(reading.numbers, reading.history, strict=True):
        yield f"  {f'{number}.' if number else '':>5} seat {seat}  {play}"
        if replies := reading.replies.get(number or 0):
            for text in replies.texts:
                yield textwrap.indent(printable_lines(text or "(no reply)"), "          > ", lambda _: True)
            if not replies.valid:
                yield "          No legal play could be read, so the lowest was played."
    if game.over:
        yield f"  scores: {' '.join(f'{score:+}' for score in record['scores'] or ()) or 'not known'}"
    else:
        yield f"  seat {game.turn} to move"
