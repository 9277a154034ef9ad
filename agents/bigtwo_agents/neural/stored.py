"""A policy as it is stored: in its own file, or within a checkpoint. docs/files.md gives the format."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bigtwo_agents.features.encoders import CUSTOM, VERSIONS
from bigtwo_agents.features.policy_v1 import PLAY_SIZE, SEAT_SIZE
from bigtwo_agents.neural.files import Arrays, DamagedFile, read_arrays, under, within, write_arrays
from bigtwo_env import BigTwoError, Rules
from bigtwo_env.errors import printable, quoted
from bigtwo_env.files import PathLike
from bigtwo_env.rules import untrusted_rules

FORMAT, CHECKPOINT_FORMAT = 3, 3
POLICY_FILE = "policy.safetensors"
_SHAPE = ("width", "depth", "play_width", "play_depth")


@dataclass
class StoredPolicy:
    weights: Arrays  # Under `network` and, where it has them, `critic`, `belief`, `encoder` and `probe`.
    rules: Rules
    network: dict[str, int] | str  # Its shape, or CUSTOM.
    critic: dict[str, int] | None = None  # Its shape. A custom one has only `inputs`.
    belief: dict[str, int] | None = None
    features: int | str = 1  # The version of our own, or CUSTOM.
    critic_features: int = 1
    encoder_version: int | str | None = None
    inputs: Sequence[int] = (SEAT_SIZE, PLAY_SIZE)
    reward_scale: float = 1.0  # Under `rules`.
    mixed: bool = False  # Whether it was trained on a mix of rules, and so plays at any table.
    training: dict[str, Any] = field(default_factory=dict)

    @property
    def critic_target(self) -> str:
        """`scores` if our PPO taught it them, `unknown` if another learner had them as rewards, or else `other`."""
        settings, training = self.training.get("config", {}), self.training
        reshaped = (
            settings.get("objective") != "score" or training.get("custom_objective") or training.get("shaped_rewards")
        )
        before_format_3 = "other" if reshaped else "unknown" if settings.get("learner") == CUSTOM else "scores"
        return str(training.get("critic_target", before_format_3))

    def with_belief(self, weights: Arrays, shape: dict[str, int] | None, **how: Any) -> "StoredPolicy":
        """`how` says how it was learnt: `belief_steps`, `belief_nats` and `belief_updates`."""
        training = self.training | how | {"config": self.training["config"] | {"belief_steps": how["belief_steps"]}}
        return replace(self, weights=self.weights | under("belief", weights), belief=shape, training=training)

    def with_belief_of(self, other: "StoredPolicy") -> "StoredPolicy":
        return self.with_belief(within("belief", other.weights), other.belief, **other.belief_origin())

    def belief_origin(self) -> dict[str, Any]:
        return {
            "belief_steps": self.training["config"]["belief_steps"],
            "belief_nats": self.training.get("belief_nats"),
            "belief_updates": self.training.get("belief_updates", self.training["updates"]),
        }

    def facts(self) -> dict[str, Any]:
        return {name: fact for name, fact in vars(self).items() if name != "weights"} | {"rules": self.rules.options()}

    def save(self, path: Path) -> None:
        write_arrays(path, "policy", FORMAT, self.weights, self.facts())


def read_policy(path: Path) -> StoredPolicy:
    """From a policy file, a run's folder or a checkpoint."""
    file = path / POLICY_FILE if path.is_dir() else path
    arrays, facts = read_arrays(file, {"policy": FORMAT, "checkpoint": CHECKPOINT_FORMAT})
    with damage_named(file):
        if facts["kind"] == "checkpoint":
            arrays, facts = _within_checkpoint(arrays, facts)
        known = {name: fact for name, fact in facts.items() if name in StoredPolicy.__annotations__}
        known.update(weights=arrays, rules=untrusted_rules(facts["rules"]))
        stored = StoredPolicy(**known)
    for version in (stored.features, stored.critic_features):
        if version not in (*VERSIONS, CUSTOM):
            raise BigTwoError(f"{file} needs feature version {quoted(version)}; this release has up to {VERSIONS[-1]}")
    return stored


@contextmanager
def damage_named(path: PathLike) -> Iterator[None]:
    """For a file whose checksum is right, but whose contents do not fit together."""
    try:
        yield
    except BigTwoError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise DamagedFile(f"{path} does not hold a complete policy: {printable(str(error), 100)}") from None


def _within_checkpoint(arrays: Arrays, facts: dict[str, Any]) -> tuple[Arrays, dict[str, Any]]:
    if facts["format"] > 1:
        learner = within("modules.learner", arrays)
        weights = {name: array for name, array in learner.items() if name.startswith(("network.", "critic."))}
        return weights | within("policy", arrays), facts["policy"]
    # Format 1 does not give the scale of the critic's values, so the critic is left out.
    settings = facts["settings"]
    shape = CUSTOM if facts["setup"]["custom_network"] else {name: settings[name] for name in _SHAPE}
    training = {"config": settings, **facts["counters"], **facts["setup"]}
    weights = under("network", within("modules.networks.0", arrays))
    return weights, {"rules": settings["rules"], "network": shape, "training": training}
