"""Who plays Big Two, and how well: baselines, trained policies and the arena."""

import sys

import gymnasium

from bigtwo_agents.agent import Agent
from bigtwo_agents.arena.evaluation import Comparison, compare, evaluate, evaluate_lineup
from bigtwo_agents.arena.play_out import play_out
from bigtwo_agents.coaching.advice import Advice, advise
from bigtwo_agents.coaching.outcome import Choice, Review
from bigtwo_agents.coaching.reasons import Reason
from bigtwo_agents.coaching.reviewing import review
from bigtwo_agents.errors import AgentError
from bigtwo_agents.external.masked import MaskedAgent
from bigtwo_agents.features.encoders import Encoder, FeaturesV1, FeaturesV2
from bigtwo_agents.features.transitions import Transitions, transitions
from bigtwo_agents.gym import single, vector
from bigtwo_agents.language.chats import write_chats
from bigtwo_agents.loading import load
from bigtwo_agents.statistics.results import Result, to_frame
from bigtwo_agents.tournaments.cross_table import CrossTable
from bigtwo_agents.tournaments.round_robin import tournament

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
    "Reason",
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
    "write_chats",
]

gymnasium.register(
    "BigTwo-v0", "bigtwo_agents.gym.single:BigTwoEnv", vector_entry_point="bigtwo_agents.gym.vector:BigTwoVectorEnv"
)
gymnasium.register("BigTwoText-v0", "bigtwo_agents.gym.text:BigTwoTextEnv")

# Stored pickles and Gymnasium specs name the modules that their classes had when they were made.
_MOVED = {
    "advice": Advice.__module__,
    "arena.cross_table": CrossTable.__module__,
    "arena.report": "bigtwo_agents.tournaments.report",
    "cross_table": CrossTable.__module__,
    "offline": Transitions.__module__,
    "results": Result.__module__,
    "reviews": "bigtwo_agents.coaching",
    "reviews.outcome": Review.__module__,
    "single_env": single.__name__,
    "vector_env": vector.__name__,
}
sys.modules |= {f"bigtwo_agents.{old}": sys.modules[new] for old, new in _MOVED.items()}
