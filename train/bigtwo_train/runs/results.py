"""A run's closing evaluations as data, in `results.json`. Each says after which update it was made."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bigtwo_agents import Result
from bigtwo_agents.statistics.results import restored_result, stored_result
from bigtwo_env import BigTwoError
from bigtwo_env.files import file_errors, write_whole
from bigtwo_env.support.validation import check_format

FORMAT = 1
RESULTS_FILE = "results.json"


def read_results(folder: Path, updates: int, opponent: str | None = None) -> list[Result]:
    """Those of the policy after so many updates. `opponent` selects by a digest of how the opponent played."""
    with _damage_named(folder):
        entries = [entry for entry in _entries(folder) if opponent in (None, entry.get("opponent"))]
        return [restored_result(entry) for entry in entries if entry["updates"] == updates]


def store_result(folder: Path, updates: int, result: Result, opponent: str | None = None) -> None:
    """It takes the place of the same evaluation, unless that has the same scores and more deals."""
    new, key = (
        stored_result(result) | {"updates": updates, "opponent": opponent},
        (updates, result.against, result.seed),
    )
    with _damage_named(folder):
        entries = {(entry["updates"], entry["against"], entry["seed"]): entry for entry in _entries(folder)}
        old = entries.get(key, new)
        is_part_of_old = old["deals"] > new["deals"] and old["scores"][: new["deals"]] == new["scores"]
        entries[key] = old if is_part_of_old else new
    stored = {"format": FORMAT, "results": list(entries.values())}
    write_whole(folder / RESULTS_FILE, json.dumps(stored).encode() + b"\n")


def _entries(folder: Path) -> list[dict[str, Any]]:
    path = folder / RESULTS_FILE
    if not path.exists():
        return []
    with file_errors(path, "read"):
        stored = json.loads(path.read_bytes())
    check_format(stored["format"], FORMAT, "results")
    return list(stored["results"])


@contextmanager
def _damage_named(folder: Path) -> Iterator[None]:
    try:
        yield
    except BigTwoError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError):
        raise BigTwoError(
            f"{folder / RESULTS_FILE} is damaged: remove it, and --resume measures the run again"
        ) from None
