"""Who plays Big Two, and how well: baselines, trained policies and the arena."""

import gymnasium

from bigtwo_agents.advice import Advice, advise
from bigtwo_agents.agent import Agent
from bigtwo_agents.arena import Comparison, compare, evaluate, evaluate_lineup
from bigtwo_agents.errors import AgentError
from bigtwo_agents.masked import MaskedAgent
from bigtwo_agents.results import Result
from bigtwo_agents.specs import load

__all__ = [
    "Advice",
    "Agent",
    "AgentError",
    "Comparison",
    "MaskedAgent",
    "Result",
    "advise",
    "compare",
    "evaluate",
    "evaluate_lineup",
    "load",
]

gymnasium.register(
    "BigTwo-v0", "bigtwo_agents.single_env:BigTwoEnv", vector_entry_point="bigtwo_agents.vector_env:BigTwoVectorEnv"
)
