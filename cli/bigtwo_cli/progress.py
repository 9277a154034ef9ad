"""Plays a command's pairings, and shows how far they have come."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing

from bigtwo_agents.arena.duplicates import Block, Pairing, play_blocks
from bigtwo_env.support.progress import ProgressBar, time_left


def watched_blocks(pairings: Sequence[Pairing], workers: int) -> Generator[tuple[int, Block], None, None]:
    """Each block, with the number of its pairing. Short runs show nothing."""
    total, done = sum(pairing.deals for pairing in pairings), 0
    start = shown = time.monotonic()
    with closing(ProgressBar(transient=True)) as bar:
        for number, pairing in enumerate(pairings):
            with closing(play_blocks(pairing, workers)) as blocks:
                for played in blocks:
                    yield number, played
                    done += len(played.deals)
                    if (now := time.monotonic()) - shown >= (0.5 if bar.live else 5):
                        shown, share = now, done / total
                        left = time_left(now - start, share)
                        bar.show(share, f"{done:,} of {total:,} deals ({share:.0%}), about {left} left")
