"""Shows how far a job has come, on standard error: a live bar on a terminal, and plain lines elsewhere."""

import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

from bigtwo_env.errors import printable

Part = TypeVar("Part")


def time_left(seconds: float, done: float) -> timedelta:
    """For a job that took so many seconds over the share `done`."""
    return timedelta(seconds=round(seconds * (1 - done) / done))


class ProgressBar:
    """A `transient` bar is wiped when it closes."""

    def __init__(self, shown: bool = True, transient: bool = False) -> None:
        self._console = Console(stderr=True, quiet=not shown, markup=False, highlight=False, emoji=False)
        self.live = shown and self._console.is_terminal
        text = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=False))
        self._bar = Progress(BarColumn(16), text, console=self._console, transient=transient, redirect_stdout=False)
        self._task = self._bar.add_task("", total=1)

    def say(self, text: str) -> None:
        with suppress(OSError):  # A terminal that has hung up must not end the job.
            self._console.print(printable(text, 1000), soft_wrap=True)

    def show(self, done: float, *lines: str) -> None:
        if self.live:
            self._bar.update(self._task, completed=done, description="\n".join(lines))
            self._bar.start()
        else:
            self.say("  ".join(lines).rstrip())

    def close(self) -> None:
        if self.live:
            with suppress(OSError):
                self._bar.stop()


def watched(
    parts: Iterable[Part],
    total: int | Callable[[], int],
    unit: str,
    size: Callable[[Part], int] = lambda _: 1,
    shown: bool = True,
) -> Generator[Part, None, None]:
    """Hands on the parts of a job, and shows how many of its `total` units are done. A short job shows nothing.

    A total that may change is given as a function.
    """
    done, start = 0, time.monotonic()
    with closing(ProgressBar(shown, transient=True)) as bar:
        shown_at = start
        for part in parts:
            yield part
            done += size(part)
            if done and (now := time.monotonic()) - shown_at >= (0.5 if bar.live else 5):
                units = total() if callable(total) else total
                shown_at, share = now, done / units
                bar.show(
                    share, f"{done:,} of {units:,} {unit} ({share:.0%}), about {time_left(now - start, share)} left"
                )
