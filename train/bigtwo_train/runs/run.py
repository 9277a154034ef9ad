"""A run's folder, as users read it."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from bigtwo_agents import Agent, Result
from bigtwo_agents.neural.policy import NetworkMaker, load_policy
from bigtwo_env import BigTwoError
from bigtwo_env.support.files import PathLike, file_errors
from bigtwo_train.config import Config
from bigtwo_train.runs.metrics import Row, read_metrics

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

CONFIG_FILE = "config.toml"


class Run:
    """A finished, stopped or running run. One that trained your own network needs the same `network` to play."""

    # On the run that `train` or `resume` returns: the closing evaluation, and in a best-response run the part of it
    # against the one opponent.
    results: Sequence[Result] = ()
    exploited: Result | None = None

    def __init__(self, folder: PathLike, *, network: NetworkMaker | None = None) -> None:
        self.folder = Path(folder).expanduser()
        self._network = network
        with file_errors(folder, "read"):
            if not (self.folder / CONFIG_FILE).is_file():
                raise BigTwoError(f"{folder} is no run: it has no {CONFIG_FILE}")

    @classmethod
    def ended(cls, folder: Path, config: Config, network: NetworkMaker | None, results: Sequence[Result]) -> "Run":
        """Unchecked, since a rank on another machine may not see the folder."""
        run = cls.__new__(cls)
        run.folder, run._network, run.results = folder, network, results  # noqa: SLF001
        run.exploited = next((result for result in results if (result.against,) == config.opponents), None)
        return run

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @property
    def config(self) -> Config:
        return Config.load(self.folder / CONFIG_FILE)

    @property
    def metrics(self) -> list[Row]:
        """A row for each update."""
        return list(read_metrics(self.folder))

    def to_frame(self) -> "DataFrame":
        """The metrics. Scores are NaN in the rows that did not measure them."""
        from pandas import DataFrame

        return DataFrame(self.metrics)

    def plot(self) -> "Figure":
        """The learning curve."""
        from bigtwo_train.runs.plots import is_measured, learning_curve, series_of

        if not is_measured(series := series_of(read_metrics(self.folder))):
            raise BigTwoError(f"{self.folder} has no curve: it was not measured against any agent while it trained")
        return learning_curve(series)

    @cached_property
    def agent(self) -> Agent:
        return load_policy(self.folder, network=self._network)
