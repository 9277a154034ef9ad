"""The card game Big Two: its rules, its engine and its environments."""

import sys

from bigtwo_env.aec import env
from bigtwo_env.batch import Batch
from bigtwo_env.errors import BigTwoError, IllegalPlay, NotationError, RulesError
from bigtwo_env.game import Game
from bigtwo_env.match import Match
from bigtwo_env.notation import Play
from bigtwo_env.reading.records import read_records, replay, write_records
from bigtwo_env.rules import Rules
from bigtwo_env.view import View, Views

__version__ = "0.3.0"
__all__ = [
    "Batch",
    "BigTwoError",
    "Game",
    "IllegalPlay",
    "Match",
    "NotationError",
    "Play",
    "Rules",
    "RulesError",
    "View",
    "Views",
    "env",
    "read_records",
    "replay",
    "write_records",
]


# Pickles name the modules that their classes had when they were made.
sys.modules["bigtwo_env.playbook"] = sys.modules["bigtwo_env.rules.playbook"]
sys.modules["bigtwo_env.views"] = sys.modules["bigtwo_env.view"]
