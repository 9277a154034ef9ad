"""Picks a run's defaults from the files in `configs/recipes/`. None depends on the machine."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from bigtwo_env.files import read_toml
from bigtwo_train.settings.files import SHIPPED
from bigtwo_train.settings.spelling import SELF

USUAL_MINUTES = 2
_DECISIONS_A_MINUTE = 6_000_000  # About what two cores make.
_GENTLE_BELOW = 0.2  # A run that is short beside its parent's training cannot win back what large steps lose.
_LIMIT = "most_decisions"  # The key of a recipe that suits a budget.


class Recipe(NamedTuple):
    name: str
    defaults: dict[str, Any]


def recipe_for(given: Mapping[str, Any], parents_decisions: float = math.inf) -> Recipe:
    is_short = _GENTLE_BELOW * parents_decisions >= _decisions(given)
    names = ["gentle" if is_short else "continue"] if given.get("start_from") else _for_new_networks(given)
    names += ["opponents"] * (names == ["gentle"] and any(spec != SELF for spec in given.get("opponents", ())))
    names += ["mix"] * bool(given.get("mix"))
    defaults = {name: value for recipe in names for name, value in _recipes()[recipe].items() if name != _LIMIT}
    if given.get("num_envs") not in (None, defaults.get("num_envs")):
        defaults.pop("num_steps", None)  # It was chosen for the recipe's own number of deals.
    return Recipe(" + ".join(names), defaults | ({"minutes": 0} if given.get("steps") else {}))


def _for_new_networks(given: Mapping[str, Any]) -> list[str]:
    limits = {name: recipe[_LIMIT] for name, recipe in _recipes().items() if _LIMIT in recipe}
    name = min((name for name in limits if _decisions(given) <= limits[name]), key=limits.__getitem__)
    return [name, "dmc"] if given.get("learner") == "dmc" else [name]


def _decisions(given: Mapping[str, Any]) -> float:
    steps = given.get("steps", 0)
    minutes = given.get("minutes", 0 if steps else USUAL_MINUTES)
    return min(steps or math.inf, minutes * _DECISIONS_A_MINUTE or math.inf)


@cache
def _recipes() -> dict[str, dict[str, Any]]:
    return {path.stem: read_toml(path) for path in SHIPPED.glob("recipes/*.toml")}
