"""Shows how far a job has come, on standard error: a live bar on a terminal, and plain lines elsewhere."""

from contextlib import suppress
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

from bigtwo_env.errors import printable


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
