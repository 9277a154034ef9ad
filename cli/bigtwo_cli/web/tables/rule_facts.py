"""A rule set as the page shows it."""

from functools import lru_cache
from typing import Any

from bigtwo_env import Rules
from bigtwo_env.rules.penalties import OWN_STEPS
from bigtwo_env.rules.playbook import playbook
from bigtwo_env.rules.presets import PRESETS
from bigtwo_env.rules.ranking import kinds_in_order, suited_run_kind
from bigtwo_env.rules.straights import runs_of, spelled_in_order


@lru_cache(maxsize=256)
def preset_of(rules: Rules) -> str | None:
    """For any number of players. None stands for house rules."""
    return next((name for name in PRESETS if Rules.load({"base": name, "players": rules.players}) == rules), None)


def rule_facts(rules: Rules) -> dict[str, Any]:
    """The page puts them into its own language."""
    return {
        "options": rules.options(),
        "preset": preset_of(rules),
        "kinds": kinds_in_order(rules),
        "runs": [{"ranks": spelled_in_order(run), "deciding": run[-1]} for run in runs_of(rules.straights)],
        "steps": sorted((rules.penalty_steps or OWN_STEPS.get(rules.scoring, {})).items()),
        "spare": bool(playbook(rules).tables["spare_card"]),
        "suited_run": suited_run_kind(rules),
    }
