"""Figures with intervals over deals, and the tables that hold them."""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bigtwo_agents.statistics.intervals import half_width, reach, share_interval

Figures = Mapping[Any, np.ndarray]  # For each figure, a sample from each deal. Their mean is the estimate.


def ratio(totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Samples whose mean is `totals.sum() / counts.sum()`, and whose spread is that ratio's, by the delta method.

    Two such arrays from the same deals can be subtracted, which pairs them.
    """
    if not counts.any():
        return np.full(len(counts), np.nan)
    estimate = totals.sum() / counts.sum()
    return estimate + (totals - estimate * counts) / counts.mean()


def mean_where(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The mean over the chosen entries. The first axis is the deal."""
    others = tuple(range(1, chosen.ndim))
    return ratio((values * chosen).sum(axis=others), chosen.sum(axis=others))


def margin_of(samples: np.ndarray) -> float:
    """Only deals that bear on the figure count. One that adds nothing to a ratio has the estimate as its sample."""
    mean = float(samples.mean())
    if samples.dtype == np.bool_:
        return reach(mean, share_interval(mean, len(samples)))
    bearing = samples[np.abs(samples - mean) > 1e-9 * np.abs(samples).max()]
    return half_width(bearing) * len(bearing) / len(samples) if len(bearing) else math.inf


def table(
    rows: Mapping[Any, Figures], *names: Hashable, margin: Callable[[np.ndarray], float] = margin_of
) -> pd.DataFrame:
    """`ci95` is NaN where there is no interval."""
    parts = {
        part: pd.DataFrame([{name: measure(samples) for name, samples in row.items()} for row in rows.values()])
        for part, measure in (("mean", np.mean), ("ci95", margin))
    }
    labels = list(rows)
    index = pd.MultiIndex.from_tuples(labels, names=names) if len(names) > 1 else pd.Index(labels, name=names[0])
    return pd.concat(parts, axis=1).set_axis(index).replace(math.inf, math.nan)
