"""A run's checkpoints: each one file, written whole or not at all."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from bigtwo_agents.neural.files import Arrays, DamagedFile, read_arrays, under, write_arrays
from bigtwo_env import BigTwoError
from bigtwo_env.deals.arrays import as_plays
from bigtwo_env.support.files import file_errors

FORMAT = 2
State = tuple[Arrays, dict[str, Any]]

# Format 1 held the engine's positions as bytes. These are the fields that tell the deal, where they lay then.
_POSITION_1 = np.dtype(
    {
        "names": ["turns", "played", "shown", "history"],
        "formats": ["<i8", ("<i8", 4), "<i8", ("<i2", (208, 2))],
        "offsets": [8, 48, 160, 200],
        "itemsize": 1032,
    }
)


def save_checkpoint(run: Path, updates: int, state: State, keep: int) -> None:
    path = run / "checkpoints" / f"{updates:09}.safetensors"
    with file_errors(path.parent, "write in"):
        path.parent.mkdir(exist_ok=True)
        write_arrays(path, "checkpoint", FORMAT, *state)
        for old in [*_newest_first(run)[keep:], *path.parent.glob(".*.part")]:
            old.unlink()


def read_checkpoint(path: Path) -> State:
    arrays, facts = read_arrays(path, "checkpoint", FORMAT)
    return (_with_deals_as_plays(arrays, facts["generators"]) if facts["format"] == 1 else arrays), facts


def latest_checkpoint(run: Path) -> State | None:
    """The newest that is whole. Damaged ones after it are set aside, so that they never count among those kept."""
    damaged: list[tuple[Path, DamagedFile]] = []
    for path in _newest_first(run):
        try:
            state = read_checkpoint(path)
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


def _with_deals_as_plays(arrays: Arrays, shards: Iterable[str]) -> Arrays:
    for shard in shards:
        positions = arrays.pop(f"{shard}.positions").view(_POSITION_1)
        arrays |= under(shard, as_plays(positions, arrays[f"{shard}.hands"]))
    return arrays
