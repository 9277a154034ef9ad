"""The trained policies that come with the package."""

from pathlib import Path

from bigtwo_agents.jobs.notices import notice
from bigtwo_agents.neural.policy import Policy
from bigtwo_agents.neural.stored import read_policy
from bigtwo_env import Rules
from bigtwo_env.rules import differences
from bigtwo_env.rules.presets import PRESETS

_FOLDER = Path(__file__).with_name("weights")
_TRAINED_FOR = PRESETS | {"three-players": {"players": 3}, "two-players": {"players": 2}}


def ppo_v1(rules: Rules, seed: int = 0, temperature: float = 0.0) -> Policy:
    return Policy(read_policy(_v1_path(rules)), "ppo-v1", temperature=temperature, seed=seed)


def ppo_v2(rules: Rules, seed: int = 0, temperature: float = 0.0) -> Policy:
    return Policy(read_policy(_v2_path(rules)), "ppo-v2", temperature=temperature, seed=seed)


def _v1_path(rules: Rules) -> Path:
    """The policy for these rules. For others, the one for as many players whose rules differ in the fewest options."""
    apart = {name: differences(rules, Rules.load(options)) for name, options in _TRAINED_FOR.items()}
    nearest = min((name for name in apart if "players" not in apart[name]), key=lambda name: len(apart[name]))
    if apart[nearest]:
        changed = ", ".join(apart[nearest])
        notice(f"ppo-v1 has no policy for these rules; using that for {nearest}, which differs in {changed}")
    return _FOLDER / "v1" / f"{nearest}.safetensors"


def _v2_path(rules: Rules) -> Path:
    """One policy plays under all rules. A copy with more training under `charlesworth` rules is better there."""
    name = "charlesworth" if rules == Rules.load("charlesworth") else "policy"
    return _FOLDER / "v2" / f"{name}.safetensors"


SHIPPED_PATHS = {"ppo": _v2_path, "ppo-v1": _v1_path, "ppo-v2": _v2_path}
