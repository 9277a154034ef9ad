"""Seeded positions under many rule sets, for the tests that pin what must not move."""

import numpy as np

from bigtwo_agents import load
from bigtwo_env import Batch
from random_tables import PRESETS

HOUSE_RULES = {
    "three-players": {"players": 3},
    "two-players": {"players": 2},
    "longest-hands": {"players": 2, "hand_size": 26, "four_card_plays": True, "bombs": True, "dragon": True},
    "places": {"players": 3, "scoring": "places", "last_card": "highest", "opening": "single"},
    "no-fives": {"players": 2, "five_card_plays": [], "triples": False, "scoring": "win", "opening": "free"},
    "short-hands": {"hand_size": 5, "settlement": "pairwise", "scoring": "mainland", "supreme_two": True},
}
TABLES = {name: name for name in PRESETS} | HOUSE_RULES


def walk(rules, size, steps):
    """Yields a batch and its views at each step. `planner` plays, with one play in four at random."""
    batch, rows = Batch(rules, size, seed=12, skip_forced=True), np.arange(size)
    planner, dice = load("planner"), load("random")
    for step in range(steps):
        views = batch.views(seeds=rows + size * step)
        yield batch, views
        batch.step(np.where((rows + step) % 4, planner.act(views), dice.act(views)))


def departures(spec, stored, table, size):
    """How many choices differ from those stored. Actions within a rounding error of the best stand between bars."""
    agent = load(spec, TABLES[table], seed=3)
    chosen = np.concatenate([agent.act(views) for _, views in walk(TABLES[table], size, 40)])
    choices = stored[spec][table].split()
    return sum(str(action) not in tied.split("|") for action, tied in zip(chosen, choices, strict=True))
