"""A run's folder, as the one process that writes it holds it."""

import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from bigtwo_agents.neural.policy import POLICY_FILE, Policy
from bigtwo_env import BigTwoError
from bigtwo_env.rules.presets import PRESETS
from bigtwo_env.support.files import file_errors, new_run_folder, write_whole
from bigtwo_train.config import Config
from bigtwo_train.runs.checkpoints import State, latest_checkpoint, save_checkpoint
from bigtwo_train.runs.metrics import MetricsLog
from bigtwo_train.runs.run import CONFIG_FILE

_LOCK_FILE = ".lock"


class RunFolder:
    log: MetricsLog

    def __init__(self, path: Path) -> None:
        self.path = path
        # The system frees this lock when its process dies, however it dies.
        self._lock = FileLock(path / _LOCK_FILE, timeout=0)
        with file_errors(path, "write in"):
            try:
                self._lock.acquire()
            except Timeout:
                raise BigTwoError(f"another process is training in {path}") from None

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
        return latest_checkpoint(self.path)

    def open_log(self, checkpoint: State | None) -> None:
        self.log = MetricsLog(self.path, checkpoint[1]["log_lengths"] if checkpoint else [0, 0])

    def save(self, state: State, policy: Policy, keep: int) -> None:
        facts: dict[str, Any] = state[1] | {"log_lengths": self.log.lengths()}
        save_checkpoint(self.path, facts["counters"]["updates"], (state[0], facts), keep)
        policy.save(self.path / POLICY_FILE)

    def close(self) -> None:
        try:
            if hasattr(self, "log"):
                self.log.close()
        finally:
            self._lock.release()


def check_unused(path: Path) -> None:
    with file_errors(path, "use the folder"):
        if (path / CONFIG_FILE).exists():
            raise BigTwoError(f"{path} already holds a run: go on with --resume, or choose another --out")
        if path.exists() and {entry.name for entry in path.iterdir()} - {_LOCK_FILE, f".{CONFIG_FILE}.part"}:
            raise BigTwoError(f"{path} is not empty: choose another --out")


def _names(config: Config) -> Iterator[str]:
    name = f"{config.rules if str(config.rules) in PRESETS else 'house'}-{time.strftime('%Y%m%d-%H%M%S')}"
    return (name if number == 1 else f"{name}-{number}" for number in count(1))
