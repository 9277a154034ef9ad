"""The trained policies that come with the package."""

from pathlib import Path

from bigtwo_agents.neural.policy import Policy
from bigtwo_agents.neural.stored import read_policy
from bigtwo_env import Rules
from bigtwo_env.rules import differences
from bigtwo_env.rules.presets import PRESETS
from bigtwo_env.support.notices import notice

_FOLDER = Path(__file__).with_name("weights") / "v1"
_TRAINED_FOR = PRESETS | {"three-players": {"players": 3}, "two-players": {"players": 2}}


def shipped_path(rules: Rules) -> Path:
    """The policy for these rules. For others, the one for as many players whose rules differ in the fewest options."""
    apart = {name: differences(rules, Rules.load(options)) for name, options in _TRAINED_FOR.items()}
    nearest = min((name for name in apart if "players" not in apart[name]), key=lambda name: len(apart[name]))
    if apart[nearest]:
        changed = ", ".join(apart[nearest])
        notice(f"no shipped policy knows these rules; using that for {nearest}, which differs in {changed}")
    return _FOLDER / f"{nearest}.safetensors"


def shipped_policy(rules: Rules, seed: int = 0, temperature: float = 0.0) -> Policy:
    return Policy(read_policy(shipped_path(rules)), "ppo", temperature=temperature, seed=seed)
