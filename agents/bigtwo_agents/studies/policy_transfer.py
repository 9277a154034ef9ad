"""Shipped policies under rules that they were not trained for."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bigtwo_agents.arena.evaluation import evaluate
from bigtwo_agents.loading import Spec, load
from bigtwo_agents.studies.deals import read_deals, refuse_models
from bigtwo_agents.studies.estimates import table
from bigtwo_env import BigTwoError
from bigtwo_env.rules.presets import PRESETS
from bigtwo_env.support.validation import match_name


def transfer(
    presets: Sequence[str] = tuple(PRESETS), against: Spec = "planner", deals: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """Plays the `ppo-v1` policy of each preset, a row, under each preset, a column. The default is all presets.

    The `score` rows give points per game. The `gap` rows give that score less the score of the column's own policy, in
    standard deviations of that policy's games.
    """
    if not isinstance(presets, list | tuple) or not presets:
        raise BigTwoError("presets must be a list of names, such as ['standard', 'taiwan']")
    deals, names = read_deals(deals), [match_name(name, PRESETS, "preset") for name in presets]
    refuse_models(against)
    policies = {name: load("ppo-v1", name) for name in names}
    scores = {
        trained: {played: evaluate(policy, against, played, deals, seed).scores for played in policies}
        for trained, policy in policies.items()
    }
    gaps = {
        trained: {played: _gap(away, scores[played][played]) for played, away in row.items()}
        for trained, row in scores.items()
    }
    rows = {
        (figure, trained): {played: games.mean(axis=1) for played, games in row.items()}
        for figure, cells in (("gap", gaps), ("score", scores))
        for trained, row in cells.items()
    }
    return table(rows, "figure", "trained for").rename_axis(columns=[None, "played under"])


def _gap(away: np.ndarray, home: np.ndarray) -> np.ndarray:
    """In standard deviations of a game's score, since scorings differ in scale."""
    return (away - home) / (home.std() or 1)
