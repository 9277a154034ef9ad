"""What made a run and what it has done since it began: `run.json`, beside its settings."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from bigtwo_agents.jobs.folders import store_json, stored_json
from bigtwo_env import __version__
from bigtwo_env.files import read_toml
from bigtwo_train.settings.files import own_parts_in_format_1, release_of

FORMAT = 1
CONFIG_FILE, PROVENANCE_FILE = "config.toml", "run.json"


@dataclass(frozen=True)
class Provenance:
    recipe: str | None = None
    own_parts: list[str] = field(default_factory=list)
    made_by: list[dict[str, Any]] = field(default_factory=list)  # Each trained it from some update on.
    extended_at: list[float] = field(default_factory=list)  # The shares of the budget at which it had finished.
    raised: dict[str, Any] = field(default_factory=dict)  # The budgets that it was given after it began.

    @classmethod
    def read(cls, folder: Path) -> "Provenance":
        if not (path := folder / PROVENANCE_FILE).exists():
            written = read_toml(folder / CONFIG_FILE)
            return cls(own_parts=own_parts_in_format_1(written), extended_at=written.get("extended_at", []))
        with stored_json(path, "run", FORMAT, "begin a new run from its policy with --start-from") as stored:
            return cls(**{name: value for name, value in stored.items() if name != "format"})

    def write(self, folder: Path) -> None:
        store_json(folder / PROVENANCE_FILE, FORMAT, asdict(self), indent=2)

    def extended(self, budget: Mapping[str, float], spent: float) -> "Provenance":
        """`spent` is the share of the new budget that the run has had."""
        shares = [*(earlier * spent for earlier in self.extended_at), spent]
        return replace(self, extended_at=shares, raised=self.raised | dict(budget))


def release_that_began(folder: Path) -> str:
    return release_of(read_toml(folder / CONFIG_FILE)) if (folder / CONFIG_FILE).exists() else __version__
