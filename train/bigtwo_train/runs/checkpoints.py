"""A run's checkpoints: each one file, written whole or not at all."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from bigtwo_agents.driver import CALLER
from bigtwo_agents.jobs.notices import notice
from bigtwo_agents.neural.files import Arrays, DamagedFile, read_arrays, under, write_arrays
from bigtwo_agents.neural.stored import CHECKPOINT_FORMAT
from bigtwo_env import BigTwoError
from bigtwo_env.deals.arrays import as_plays
from bigtwo_env.engine.position import SEATS
from bigtwo_env.files import delete, file_errors
from bigtwo_train.settings.files import from_format_1, own_parts_in_format_1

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
        write_arrays(path, "checkpoint", CHECKPOINT_FORMAT, *state)
        for old in [*newest_first(run)[keep:], *path.parent.glob(".*.part")]:
            with suppress(BigTwoError):  # One that a reader holds open goes after the next checkpoint.
                delete(old)


def read_checkpoint(path: Path) -> State:
    arrays, facts = read_arrays(path, {"checkpoint": CHECKPOINT_FORMAT})
    if facts["format"] == 1:
        arrays, facts = _from_format_1(arrays, facts)
    return _from_format_2(arrays, facts) if facts["format"] <= 2 else (arrays, facts)


def latest_checkpoint(run: Path) -> State | None:
    """The newest that is whole. Damaged ones after it are set aside, so that they never count among those kept."""
    damaged: list[tuple[Path, DamagedFile]] = []
    for path in newest_first(run):
        try:
            state = read_checkpoint(path)
        except DamagedFile as error:
            damaged.append((path, error))
            continue
        for bad, cause in damaged:
            notice(f"{cause}; using the earlier checkpoint {path.name}")
            with file_errors(bad, "rename"):
                bad.replace(bad.with_suffix(".damaged"))
        return state
    if damaged:
        raise BigTwoError(f"{damaged[0][1]}; the run has no undamaged checkpoint")
    return None


def newest_first(run: Path) -> list[Path]:
    return sorted(run.glob("checkpoints/[0-9]*.safetensors"), reverse=True)


def _from_format_1(arrays: Arrays, facts: dict[str, Any]) -> State:
    for shard in facts["generators"]:
        positions = arrays.pop(f"{shard}.positions").view(_POSITION_1)
        arrays |= under(shard, as_plays(positions, arrays[f"{shard}.hands"]))
    for old, new in (("networks.0", "learner.network"), ("networks.1", "learner.critic")):
        arrays = {name.replace(f"modules.{old}.", f"modules.{new}.", 1): array for name, array in arrays.items()}
    setup, steps = facts["setup"], int(arrays.pop("modules.optimiser.count"))
    custom = {"custom_network": setup["custom_network"]} | (
        {"objective": "custom"} if setup["custom_objective"] else {}
    )
    settings = facts["settings"] | custom
    return arrays, facts | {"ranks": setup["ranks"], "optimiser_steps": steps, "settings": settings}


def _from_format_2(arrays: Arrays, facts: dict[str, Any]) -> State:
    for shard in facts["generators"]:
        own_seat, opponent = (arrays.pop(f"{shard}.{name}")[:, None] for name in ("seat", "opponent"))
        arrays[f"{shard}.holders"] = np.where(np.arange(SEATS) == own_seat, CALLER, opponent)
    arrays = {re.sub(r"^(modules\.league\.\d+\.)", r"\1network.", name): array for name, array in arrays.items()}
    settings, shaped = facts["settings"], facts.get("policy", {}).get("training", {}).get("shaped_rewards")
    return arrays, facts | {
        "settings": from_format_1(settings),
        "own_parts": own_parts_in_format_1(settings),
        "extensions": len(settings.get("extended_at", ())),
        "paid_scores": settings["objective"] == "score" and not shaped,
        "filters_extra_losses": True,
    }
