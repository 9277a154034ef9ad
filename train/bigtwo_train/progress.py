"""Shows how training goes, on standard error: a live bar on a terminal, and plain lines elsewhere."""

from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

from bigtwo_agents.errors import printable
from bigtwo_train.metrics import Row

_SECONDS_A_LINE = 10


class Display:
    def __init__(self, shown: bool) -> None:
        self._console = Console(stderr=True, quiet=not shown, markup=False, highlight=False, emoji=False)
        text = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=False))
        self._bar = Progress(BarColumn(16), text, console=self._console, disable=not self._console.is_terminal)
        self._task = self._bar.add_task("starting", total=1)
        self._scores, self._next_line = "", 0.0

    def say(self, text: str) -> None:
        self._console.print(printable(text, 1000), soft_wrap=True)

    def show(self, row: Row) -> None:
        scores = [(name.removeprefix("score/"), score) for name, score in row.items() if name.startswith("score/")]
        if scores:
            self._scores = ", ".join(
                f"{printable(name)} {score:+.2f} ± {row[f'ci95/{name}']:.2f}" for name, score in scores
            )
        done, seconds = row["progress"], row["seconds"]
        left = timedelta(seconds=round(seconds * (1 - done) / done))
        pace = f"{done:4.0%}  {row['steps'] / 1e6:.2f}M decisions  {row['charts/steps_per_second']:,.0f}/s  {left} left"
        against = f"against {self._scores}" if self._scores else ""
        if not self._bar.disable:
            self._bar.start()
            self._bar.update(self._task, completed=done, description=f"{pace}\n{against}")
        elif scores or seconds >= self._next_line:
            self._next_line = seconds + max(_SECONDS_A_LINE, seconds / 20)
            self.say(f"{pace}  {against}".rstrip())

    def close(self) -> None:
        if not self._bar.disable:
            self._bar.stop()
