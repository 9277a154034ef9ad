"""Every turn of many deals, as a data frame."""

import numpy as np
import pandas as pd

from bigtwo_agents.agent import Agent
from bigtwo_agents.studies.deals import Dealt, Outcome, play_deals
from bigtwo_env import Views
from bigtwo_env.engine.tables import PASS


def play_and_log(deals: Dealt, agent: Agent) -> tuple[Outcome, pd.DataFrame]:
    """A deal's turns are in order, with those of other deals between them."""
    steps: list[pd.DataFrame] = []
    outcome = play_deals(deals, [agent], log=lambda *step: steps.append(_logged(*step)))
    return outcome, pd.concat(steps, ignore_index=True)


def count_by_deal(turns: pd.DataFrame, counted: pd.Series, deals: int) -> np.ndarray:
    return np.bincount(turns["deal"].to_numpy()[np.asarray(counted)], minlength=deals)


def _logged(rows: np.ndarray, views: Views, actions: np.ndarray) -> pd.DataFrame:
    (legal, offsets), positions = views.legal(), views.raw.positions
    may_pass = (legal[offsets[:-1]] == PASS) & (np.diff(offsets) > 1)
    counts = positions["counts"].astype(np.int8)
    opponents = (counts > 0) & (np.arange(counts.shape[1]) != positions["turn"][:, None])
    return pd.DataFrame(
        {
            "deal": rows.astype(np.int32),
            "seat": positions["turn"].astype(np.int8),
            "hand": views.raw.held,
            "shortest": counts.min(axis=1, where=opponents, initial=counts.max()),
            "to_beat": positions["to_beat"].astype(np.int16),
            "may_pass": may_pass,  # By choice.
            "lowest": legal[offsets[:-1] + may_pass].astype(np.int16),
            "action": actions.astype(np.int16),
        }
    )
