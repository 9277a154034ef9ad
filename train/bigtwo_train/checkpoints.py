"""A run's checkpoints: each one file, written whole or not at all."""

import sys
from pathlib import Path
from typing import Any

from bigtwo_agents.tensor_files import Arrays, DamagedFile, read_arrays, write_arrays
from bigtwo_env import BigTwoError
from bigtwo_env.files import file_errors

FORMAT = 1
State = tuple[Arrays, dict[str, Any]]


def save_checkpoint(run: Path, updates: int, state: State, keep: int) -> None:
    path = run / "checkpoints" / f"{updates:09}.safetensors"
    with file_errors(path.parent, "write in"):
        path.parent.mkdir(exist_ok=True)
        write_arrays(path, "checkpoint", FORMAT, *state)
        for old in [*_newest_first(run)[keep:], *path.parent.glob(".*.part")]:
            old.unlink()


def latest_checkpoint(run: Path) -> State | None:
    """The newest that is whole. Damaged ones after it are set aside, so that they never count among those kept."""
    damaged: list[tuple[Path, DamagedFile]] = []
    for path in _newest_first(run):
        try:
            state = read_arrays(path, "checkpoint", FORMAT)
        except DamagedFile as error:
            damaged.append((path, error))
            continue
        for bad, cause in damaged:
            print(f"bigtwo: {cause}; going back to {path.name}", file=sys.stderr)
            with file_errors(bad, "rename"):
                bad.replace(bad.with_suffix(".damaged"))
        return state
    if damaged:
        raise BigTwoError(f"{damaged[0][1]}; the run has no whole checkpoint to go back to")
    return None


def _newest_first(run: Path) -> list[Path]:
    return sorted(run.glob("checkpoints/[0-9]*.safetensors"), reverse=True)
