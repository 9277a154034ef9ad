"""Shows how training goes."""

from bigtwo_agents.jobs.progress import ProgressBar, time_left
from bigtwo_agents.statistics.intervals import interval
from bigtwo_env.errors import printable
from bigtwo_train.runs.metrics import Row

_SECONDS_A_LINE = 10


class Display(ProgressBar):
    _scores, _next_line = "", 0.0

    def show_row(self, row: Row) -> None:
        scores = [(name.removeprefix("score/"), score) for name, score in row.items() if name.startswith("score/")]
        if scores:
            self._scores = "against " + ", ".join(
                f"{printable(name)} {interval(score, row.get(f'ci95/{name}'))}" for name, score in scores
            )
        done, seconds = row["progress"], row["seconds"]
        if self.live or scores or seconds >= self._next_line:
            self._next_line = seconds + max(_SECONDS_A_LINE, seconds / 20)
            pace = f"{row['steps'] / 1e6:.2f}M decisions  {row['charts/steps_per_second']:,.0f}/s"
            self.show(done, f"{done:4.0%}  {pace}  {time_left(seconds, done)} left", self._scores)
