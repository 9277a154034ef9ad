"""Who plays Big Two, and how well: baselines, trained policies and the arena."""

import sys

import gymnasium

from bigtwo_agents.advice import Advice, advise
from bigtwo_agents.agent import Agent
from bigtwo_agents.arena import cross_table
from bigtwo_agents.arena.cross_table import CrossTable
from bigtwo_agents.arena.evaluation import Comparison, compare, evaluate, evaluate_lineup
from bigtwo_agents.arena.tournaments import tournament
from bigtwo_agents.errors import AgentError
from bigtwo_agents.external.masked import MaskedAgent
from bigtwo_agents.features.encoders import Encoder, FeaturesV1, FeaturesV2
from bigtwo_agents.gym import single, vector
from bigtwo_agents.loading import load
from bigtwo_agents.offline import Transitions, transitions
from bigtwo_agents.results import Result, to_frame
from bigtwo_agents.reviews.outcome import Choice, Review
from bigtwo_agents.reviews.reviewing import review
from bigtwo_agents.search import play_out

__all__ = [
    "Advice",
    "Agent",
    "AgentError",
    "Choice",
    "Comparison",
    "CrossTable",
    "Encoder",
    "FeaturesV1",
    "FeaturesV2",
    "MaskedAgent",
    "Result",
    "Review",
    "Transitions",
    "advise",
    "compare",
    "evaluate",
    "evaluate_lineup",
    "load",
    "play_out",
    "review",
    "to_frame",
    "tournament",
    "transitions",
]

gymnasium.register(
    "BigTwo-v0", "bigtwo_agents.gym.single:BigTwoEnv", vector_entry_point="bigtwo_agents.gym.vector:BigTwoVectorEnv"
)


# Pickles and Gymnasium's stored specs name the modules that their classes had when they were made.
sys.modules["bigtwo_agents.cross_table"] = cross_table
sys.modules["bigtwo_agents.single_env"] = single
sys.modules["bigtwo_agents.vector_env"] = vector
