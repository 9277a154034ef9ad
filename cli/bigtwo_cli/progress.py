"""Plays a command's pairings, and shows how far they have come."""

from collections.abc import Generator, Sequence
from contextlib import closing

from bigtwo_agents.arena.duplicates import Block, Pairing, play_blocks
from bigtwo_agents.jobs.progress import watched


def watched_blocks(pairings: Sequence[Pairing], workers: int) -> Generator[tuple[int, Block], None, None]:
    """Each block, with the number of its pairing."""
    total = sum(pairing.deals for pairing in pairings)
    with closing(_numbered_blocks(pairings, workers)) as blocks:
        yield from watched(blocks, total, "deals", lambda numbered: len(numbered[1].deals))


def _numbered_blocks(pairings: Sequence[Pairing], workers: int) -> Generator[tuple[int, Block], None, None]:
    for number, pairing in enumerate(pairings):
        with closing(play_blocks(pairing, workers)) as blocks:
            yield from ((number, played) for played in blocks)
