"""A run's folder, as users read it."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bigtwo_agents import Agent, Result
from bigtwo_agents.features.encoders import EncoderLike
from bigtwo_agents.neural.network import CriticMaker, NetworkMaker
from bigtwo_agents.neural.policy import load_policy
from bigtwo_agents.neural.stored import read_policy
from bigtwo_env import BigTwoError
from bigtwo_env.files import PathLike, file_errors
from bigtwo_train.runs.curves import is_measured, series_of
from bigtwo_train.runs.metrics import HEAD_LOSS, Row, read_metrics
from bigtwo_train.runs.provenance import CONFIG_FILE, Provenance
from bigtwo_train.runs.results import RESULTS_FILE, read_results
from bigtwo_train.settings.config import Config

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


class Run:
    """A finished, stopped or running run. One that trained your own network or encoder needs the same to play."""

    def __init__(
        self,
        folder: PathLike,
        *,
        network: NetworkMaker | None = None,
        encoder: EncoderLike | None = None,
        critic: CriticMaker | None = None,
    ) -> None:
        self.folder: Path = Path(folder).expanduser()  # The run's folder.
        self._code: dict[str, Any] = {"network": network, "encoder": encoder, "critic": critic}
        with file_errors(folder, "read"):
            if not (self.folder / CONFIG_FILE).is_file():
                raise BigTwoError(f"{folder} is not a run: it has no {CONFIG_FILE}")

    @classmethod
    def ended(cls, folder: Path, config: Config, results: Sequence[Result], **code: Any) -> "Run":
        """Unchecked, since a rank on another machine may not see the folder."""
        run = cls.__new__(cls)
        vars(run).update(folder=folder, _code=code, results=results, exploited=_exploited(config, results))
        return run

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @property
    def config(self) -> Config:
        """The run's settings, with the whole budget if it was extended."""
        return Config.read(self.folder / CONFIG_FILE, **Provenance.read(self.folder).raised)

    @property
    def provenance(self) -> dict[str, Any]:
        """What made the run, as its `run.json` holds it: the recipe, and each version, custom part and opponent."""
        return asdict(Provenance.read(self.folder))

    @property
    def metrics(self) -> list[Row]:
        """A dict of metrics for each update."""
        return list(read_metrics(self.folder))

    @property
    def has_value_heads(self) -> bool:
        """Whether value heads helped to train its policy."""
        return any(HEAD_LOSS in row for row in read_metrics(self.folder))

    @cached_property
    def results(self) -> Sequence[Result]:
        """The final evaluation of the current policy, against each opponent."""
        if not (self.folder / RESULTS_FILE).exists():
            return []
        return read_results(self.folder, read_policy(self.folder).training["updates"])

    @cached_property
    def exploited(self) -> Result | None:
        """In a best-response run, the result against its one opponent."""
        return _exploited(self.config, self.results)

    def to_frame(self) -> "DataFrame":
        """The metrics. Scores are NaN in the rows that did not measure them."""
        from pandas import DataFrame

        return DataFrame(self.metrics)

    def plot(self) -> "Figure":
        """The learning curve."""
        from bigtwo_train.runs.plots import learning_curve

        if not is_measured(series := series_of(read_metrics(self.folder))):
            raise BigTwoError(f"{self.folder} has no curve: it was not measured against any agent while it trained")
        return learning_curve(series)

    @cached_property
    def agent(self) -> Agent:
        """The policy at the latest checkpoint."""
        return load_policy(self.folder, **self._code)


def _exploited(config: Config, results: Sequence[Result]) -> Result | None:
    return next((result for result in results if (result.against,) == config.opponents), None)
