"""Who plays Big Two, and how well: baselines, trained policies and the arena."""

import gymnasium

from bigtwo_agents.advice import Advice, advise
from bigtwo_agents.agent import Agent
from bigtwo_agents.arena import Comparison, compare, evaluate, evaluate_lineup
from bigtwo_agents.cross_table import CrossTable, tournament
from bigtwo_agents.errors import AgentError
from bigtwo_agents.masked import MaskedAgent
from bigtwo_agents.results import Result, to_frame
from bigtwo_agents.specs import load

__all__ = [
    "Advice",
    "Agent",
    "AgentError",
    "Comparison",
    "CrossTable",
    "MaskedAgent",
    "Result",
    "advise",
    "compare",
    "evaluate",
    "evaluate_lineup",
    "load",
    "to_frame",
    "tournament",
]

gymnasium.register(
    "BigTwo-v0", "bigtwo_agents.single_env:BigTwoEnv", vector_entry_point="bigtwo_agents.vector_env:BigTwoVectorEnv"
)
