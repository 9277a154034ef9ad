"""The defaults that depend on other settings. None depends on the machine."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from bigtwo_env.support.validation import find_name, read_whole_number

_DECISIONS_A_MINUTE = 6_000_000  # About what two cores make.
_USUAL_BUDGET = 2 * _DECISIONS_A_MINUTE
_FINE_TUNING = {
    "num_envs": 1536,
    "learning_rate": 5e-4,
    "ent_coef": 0.03,
    "final_ent_coef": 0.02,
    "warmup": 0.1,
    "momentum": 0.9,
}
_MIX = {"features": 2, "mix_tables": 4, "minibatches_per_step": 1}
_WHOLE_DEALS = {"num_envs": 1024, "num_steps": 64}  # Deep Monte Carlo learns only from deals that end in a rollout.
_SMALL = {"features": 1, "width": 64, "critic_width": 64, "learning_rate": 0.008}
_LARGE = {"width": 128, "play_width": 96, "critic_width": 128, "learning_rate": 0.002}
# By the most decisions that they suit: the networks, and the batches unless `num_envs` is given. A short run learns
# most from many small steps of small networks, while playing is quickest on many deals at once.
_BY_BUDGET: dict[float, tuple[dict[str, Any], dict[str, int]]] = {
    300_000: (_SMALL, {"num_envs": 256}),
    1_200_000: (_SMALL, {"num_envs": 1280, "num_steps": 12}),
    5_000_000: (_SMALL | {"learning_rate": 0.006}, {"num_envs": 2048, "num_steps": 16}),
    30_000_000: ({}, {}),
    math.inf: (_LARGE, {"num_envs": 4096}),
}
# A run's own config gives every setting of its release. These mark one, and those added since keep its method.
_IN_EVERY_RUN = {"league_size", "league_interval", "epsilon", "max_grad_norm", "checkpoint_seconds", "keep_checkpoints"}
AS_BEFORE_THEY_EXISTED = {
    "advantage_share": 1.0,
    "least_chance": 0.0,
    "momentum": 0.9,
    "features": 1,
    "critic_features": 1,
}


def implied_by(settings: Mapping[str, Any]) -> dict[str, Any]:
    steps, minutes = _amount(settings.get("steps"), read_whole_number), _amount(settings.get("minutes"))
    implied: dict[str, Any] = {"minutes": 0} if steps else {}
    if settings.keys() >= _IN_EVERY_RUN | {"width", "num_envs", "eval_deals"}:
        return implied | AS_BEFORE_THEY_EXISTED
    if settings.get("mix"):
        implied |= _MIX
    if settings.get("start_from"):
        return implied | _FINE_TUNING
    decisions = min(steps or math.inf, minutes * _DECISIONS_A_MINUTE or math.inf) if steps or minutes else _USUAL_BUDGET
    networks, batches = next(defaults for most, defaults in _BY_BUDGET.items() if decisions <= most)
    if find_name(settings.get("learner"), ["dmc"]):
        batches = _WHOLE_DEALS
    return networks | ({} if "num_envs" in settings else batches) | implied


def _amount(given: Any, read: Callable[[Any, str], Any] = lambda given, _: given) -> float:
    """0 for what is not a number above 0. `Config` gives the reason why it is refused."""
    try:
        amount = float(read(given, "steps"))
    except (TypeError, ValueError, OverflowError):
        return 0
    return amount if amount > 0 else 0
