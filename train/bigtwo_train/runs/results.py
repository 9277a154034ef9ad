"""A run's closing evaluations as data, in `results.json`. Each says after which update it was made."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from bigtwo_agents import Result
from bigtwo_agents.aliases import stored_spec
from bigtwo_agents.jobs.folders import store_json, stored_json
from bigtwo_agents.statistics.results import restored_result, stored_result

FORMAT = 1
RESULTS_FILE = "results.json"


def read_results(folder: Path, updates: int, opponent: str | None = None) -> list[Result]:
    """Those of the policy after so many updates. `opponent` selects by a digest of how the opponent played."""
    with _stored(folder) as stored:
        entries = [entry for entry in _entries(stored) if opponent in (None, entry.get("opponent"))]
        return [restored_result(entry) for entry in entries if entry["updates"] == updates]


def store_result(folder: Path, updates: int, result: Result, opponent: str | None = None) -> None:
    """It takes the place of the same evaluation, unless that has the same scores and more deals."""
    new = stored_result(result) | {"updates": updates, "opponent": opponent}
    with _stored(folder) as stored:
        entries = {(entry["updates"], entry["against"], entry["seed"]): entry for entry in _entries(stored)}
        old = entries.get(key := (updates, result.against, result.seed), new)
        is_part_of_old = old["deals"] > new["deals"] and old["scores"][: new["deals"]] == new["scores"]
        entries[key] = old if is_part_of_old else new
    store_json(folder / RESULTS_FILE, FORMAT, {"results": list(entries.values())})


def _entries(stored: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for entry in stored["results"]:
        yield entry | {"against": stored_spec(entry["against"], entry.get("setup", {}).get("version", "0.2.0"))}


def _stored(folder: Path) -> AbstractContextManager[dict[str, Any]]:
    if not (path := folder / RESULTS_FILE).exists():
        return nullcontext({"results": []})
    return stored_json(path, "results", FORMAT, "remove it, and --resume measures the run again")
