"""The defaults that depend on other settings. None depends on the machine."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from bigtwo_env.support.validation import read_whole_number

_DECISIONS_A_MINUTE = 6_000_000  # About what two cores make.
_FINE_TUNING = {"learning_rate": 5e-4, "ent_coef": 0.03, "final_ent_coef": 0.02, "warmup": 0.1}
# By the most decisions that they suit. A short run learns most from many small steps of small networks.
_BY_BUDGET: dict[float, dict[str, Any]] = {
    1_200_000: {"num_envs": 512, "width": 64, "critic_width": 64},
    5_000_000: {"num_envs": 768, "width": 64, "critic_width": 64},
    30_000_000: {},
    math.inf: {"num_envs": 2048, "width": 128, "play_width": 96, "critic_width": 128, "learning_rate": 0.002},
}
# A run's own config gives every setting of its release. These mark one, and those added since keep its method.
_IN_EVERY_RUN = {"league_size", "league_interval", "epsilon", "max_grad_norm", "checkpoint_seconds", "keep_checkpoints"}
_AS_BEFORE_THEY_EXISTED = {"advantage_share": 1.0}


def implied_by(settings: Mapping[str, Any]) -> dict[str, Any]:
    steps, minutes = _amount(settings.get("steps"), read_whole_number), _amount(settings.get("minutes"))
    implied: dict[str, Any] = {"minutes": 0} if steps else {}
    if settings.keys() >= _IN_EVERY_RUN | {"width", "num_envs", "eval_deals"}:
        return implied | _AS_BEFORE_THEY_EXISTED
    if settings.get("start_from"):
        return implied | _FINE_TUNING
    if not (steps or minutes):
        return implied
    decisions = min(steps or math.inf, minutes * _DECISIONS_A_MINUTE or math.inf)
    return implied | next(defaults for most, defaults in _BY_BUDGET.items() if decisions <= most)


def _amount(given: Any, read: Callable[[Any, str], Any] = lambda given, _: given) -> float:
    """0 for what is not a number above 0. `Config` gives the reason why it is refused."""
    try:
        amount = float(read(given, "steps"))
    except (TypeError, ValueError, OverflowError):
        return 0
    return amount if amount > 0 else 0
