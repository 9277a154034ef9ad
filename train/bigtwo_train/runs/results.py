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


def read_results(folder: Path, updates: int) -> list[Result]:
    """Those of the policy after so many updates."""
    with _damage_named(folder):
        return [restored_result(entry) for entry in _entries(folder) if entry["updates"] == updates]


def store_result(folder: Path, updates: int, result: Result) -> None:
    """It takes the place only of the same evaluation on no more deals, and gives way to one on more."""
    new = stored_result(result) | {"updates": updates}
    with _damage_named(folder):
        entries = {(entry["updates"], entry["against"], entry["seed"]): entry for entry in _entries(folder)}
        key = updates, result.against, result.seed
        entries[key] = max(new, entries.get(key, new), key=lambda entry: entry["deals"])
    write_whole(
        folder / RESULTS_FILE, json.dumps({"format": FORMAT, "results": list(entries.values())}).encode() + b"\n"
    )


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
