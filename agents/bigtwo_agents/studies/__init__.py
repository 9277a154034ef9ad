"""Experiments on rules and agents. Each returns a data frame whose `mean` and `ci95` are tables of one shape."""

from bigtwo_agents.statistics.charts import heat_map
from bigtwo_agents.studies.house_rules import rule_changes, rule_effects
from bigtwo_agents.studies.luck import games_needed, luck_shares
from bigtwo_agents.studies.passes import pass_rates, pass_worth
from bigtwo_agents.studies.policy_transfer import transfer
from bigtwo_agents.studies.worth import card_worth, lead_worth

__all__ = [
    "card_worth",
    "games_needed",
    "heat_map",
    "lead_worth",
    "luck_shares",
    "pass_rates",
    "pass_worth",
    "rule_changes",
    "rule_effects",
    "transfer",
]
