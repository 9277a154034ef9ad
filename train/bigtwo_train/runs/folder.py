"""A run's folder, as the one process that writes it holds it."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from bigtwo_agents.jobs.folders import acquired_lock, new_run_folder
from bigtwo_agents.jobs.notices import notice
from bigtwo_agents.neural.files import DamagedFile
from bigtwo_agents.neural.stored import POLICY_FILE, StoredPolicy, read_policy
from bigtwo_env import BigTwoError
from bigtwo_env.files import file_errors, write_whole
from bigtwo_env.rules.presets import PRESETS
from bigtwo_train.runs.checkpoints import State, latest_checkpoint, newest_first, save_checkpoint
from bigtwo_train.runs.metrics import MetricsLog
from bigtwo_train.runs.provenance import CONFIG_FILE
from bigtwo_train.runs.report import REPORT_FILE
from bigtwo_train.runs.results import RESULTS_FILE
from bigtwo_train.settings.config import Config

LOCK_FILE = ".lock"
# Besides our own, what file managers leave in any folder that they show.
_LITTER = {LOCK_FILE, f".{CONFIG_FILE}.part", ".DS_Store", ".localized", ".directory", "Thumbs.db", "desktop.ini"}


class RunFolder:
    log: MetricsLog
    found: StoredPolicy | None = None  # The policy that a resumed run had.

    def __init__(self, path: Path) -> None:
        self.path = path
        # The system frees this lock when its process dies, however it dies.
        with file_errors(path, "write in"):
            self._lock = acquired_lock(path / LOCK_FILE, f"another process is training in {path}")

    @classmethod
    def create(cls, config: Config) -> "RunFolder":
        path = config.out.expanduser() if config.out else new_run_folder(_names(config))
        with file_errors(path, "create"):
            path.mkdir(parents=True, exist_ok=True)
        folder = cls(path)
        try:
            check_unused(path)
            write_whole(path / CONFIG_FILE, config.as_toml().encode())
        except BaseException:
            folder.close()
            raise
        return folder

    def checkpoint(self) -> State | None:
        return latest_checkpoint(check_resumable(self.path))

    def begin(self, updates: int, steps: int, evaluations: int) -> None:
        """Gets ready to go on after so many updates. A policy from later on, whose checkpoint is gone, is kept too."""
        if (path := self.path / POLICY_FILE).exists():
            with suppress(DamagedFile):
                self.found = read_policy(path)
        if self.found and (later := self.found.training["updates"]) > updates:
            self.found.save(kept := path.with_stem(f"policy-{later:09}"))
            notice(f"the newest checkpoint is older than the policy, which is kept as {kept}")
        # The row of the first measurement comes before any update.
        self.log = MetricsLog(self.path, *((updates, steps) if updates or evaluations else (-1, -1)))

    def save(self, state: State, policies: Mapping[str, StoredPolicy], keep: int) -> None:
        """The main policy has no name."""
        self.log.sync()
        save_checkpoint(self.path, policies[""].training["updates"], state, keep)
        for name in filter(None, policies):
            policies[name].save(self.path / f"policy.{name}.safetensors")
        self.save_policy(policies[""])

    def save_policy(self, policy: StoredPolicy) -> None:
        """A belief that the run has learnt stays until it learns another."""
        if self.found and self.found.belief and not policy.belief:
            policy = policy.with_belief_of(self.found)
        policy.save(self.path / POLICY_FILE)
        self.found = policy

    def close(self) -> None:
        try:
            if hasattr(self, "log"):
                self.log.close()
        finally:
            self._lock.release()


def check_unused(path: Path) -> None:
    with file_errors(path, "use the folder"):
        if (path / CONFIG_FILE).exists():
            raise BigTwoError(f"{path} already holds a run: continue it with --resume, or choose another --out")
        if path.exists() and not is_empty(path):
            raise BigTwoError(f"{path} is not empty: choose another --out")


def _names(config: Config) -> Iterator[str]:
    name = f"{config.rules if str(config.rules) in PRESETS else 'house'}-{time.strftime('%Y%m%d-%H%M%S')}"
    return (name if number == 1 else f"{name}-{number}" for number in count(1))


def is_empty(folder: Path) -> bool:
    return all(entry.name in _LITTER or entry.name.startswith("._") for entry in folder.iterdir())


def check_resumable(path: Path) -> Path:
    """Without a checkpoint a run begins again, which must cost it nothing."""
    if not newest_first(path) and any((path / name).exists() for name in (POLICY_FILE, RESULTS_FILE, REPORT_FILE)):
        raise BigTwoError(f"{path} has no checkpoint to resume from; begin a new run from its policy with --start-from")
    return path
