"""Who plays Big Two, and how well: baselines, trained policies and the arena."""

from bigtwo_agents.agent import Agent
from bigtwo_agents.arena import Comparison, compare, evaluate, evaluate_lineup
from bigtwo_agents.errors import AgentError
from bigtwo_agents.results import Result
from bigtwo_agents.specs import load

__all__ = ["Agent", "AgentError", "Comparison", "Result", "compare", "evaluate", "evaluate_lineup", "load"]
