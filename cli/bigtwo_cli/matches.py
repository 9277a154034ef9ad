"""Plays a command's matches, and shows how far they have come."""

import sys
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from datetime import timedelta

from bigtwo_agents.rounds import Match, Round, play_rounds


def watched_rounds(matches: Sequence[Match], workers: int) -> Generator[tuple[int, Round], None, None]:
    """Each round, with the number of its match."""
    with closing(Progress(sum(match.deals for match in matches))) as progress:
        for number, match in enumerate(matches):
            with closing(play_rounds(match, workers)) as rounds:
                for played in rounds:
                    yield number, played
                    progress.advance(len(played.deals))


class Progress:
    """A line that rewrites itself in a terminal, or else plain lines now and then. Short runs show nothing."""

    def __init__(self, total: int) -> None:
        self._total, self._done, self._live = total, 0, sys.stderr.isatty()
        self._start = self._shown = time.monotonic()

    def advance(self, deals: int) -> None:
        self._done += deals
        now = time.monotonic()
        if now - self._shown >= (0.5 if self._live else 5):
            self._shown = now
            left = timedelta(seconds=round((now - self._start) * (self._total / self._done - 1)))
            line = f"{self._done:,} of {self._total:,} deals ({self._done / self._total:.0%}), about {left} left"
            print(f"\r{line}\x1b[K" if self._live else f"{line}\n", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
