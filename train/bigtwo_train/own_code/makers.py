"""What makes a run besides its settings: this release, custom parts, opponents, a parent and records."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bigtwo_agents import Agent
from bigtwo_agents.arena.origins import behaviour_of, origin_of
from bigtwo_agents.loading import AGENTS, loaded
from bigtwo_agents.neural.stored import StoredPolicy
from bigtwo_env import __version__
from bigtwo_env.files import file_errors
from bigtwo_env.support.validation import find_name
from bigtwo_train.own_code.parts import Code
from bigtwo_train.settings.config import Config


@contextmanager
def opponents_of(config: Config, code: Code, specs: Sequence[str]) -> Iterator[dict[str, Agent]]:
    """By their names in results."""
    given = code.agents_by_spec()
    with loaded([given.get(spec, spec) for spec in specs], config.rules, config.seed) as agents:
        yield {
            Path(spec).name if spec in given else agent.name: agent for spec, agent in zip(specs, agents, strict=True)
        }


def makers_of(config: Config, code: Code, digests: Mapping[str, str], parent: StoredPolicy | None) -> dict[str, Any]:
    """`digests` are those of `code.everything`."""
    opponents = {
        spec: digests.get(f"opponent {spec}") or _identity_of(spec, config) for spec in config.fixed_opponents()
    }
    return {
        "version": __version__,
        "code": {part: {"name": name, "digest": digests[part]} for part, name in code.names(config).items()},
        "opponents": opponents,
        "parent": parent
        and hashlib.sha256(b"".join(array.tobytes() for _, array in sorted(parent.weights.items()))).hexdigest(),
        "records": list(map(_checksum, config.records)),
    }


def changes_between(before: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """The parts that differ. A run that goes on from a checkpoint does not read its parent."""
    digests = [{part: code["digest"] for part, code in makers["code"].items()} for makers in (before, now)]
    changed = sorted({part for part, _ in digests[0].items() ^ digests[1].items()})
    changed += [
        f"opponent {spec}" for spec, identity in now["opponents"].items() if before["opponents"].get(spec) != identity
    ]
    changed += ["parent policy"] * bool(before["parent"] and now["parent"] and before["parent"] != now["parent"])
    return changed + ["file of records"] * (before["records"] != now["records"])


def _identity_of(spec: str, config: Config) -> object:
    """Our own agents are frozen. Others are known by how they play, or by their files if they never play alike."""
    origin = origin_of(spec, spec)
    if find_name(spec, AGENTS):
        return origin["spec"]
    first, second = (behaviour_of(spec, config.rules) for _ in range(2))
    return first if first == second else sorted(origin["sha256"].values())


def _checksum(path: str) -> str:
    with file_errors(path, "read"), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
