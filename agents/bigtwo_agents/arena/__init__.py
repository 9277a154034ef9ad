"""Measures agents against each other on duplicate deals."""

from bigtwo_agents.arena.evaluation import Comparison as Comparison  # Pickles of the first release look for it here.
