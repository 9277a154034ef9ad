"""One number for each agent of a full cross-table."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from bigtwo_agents.statistics.intervals import half_width, weighted_half_width
from bigtwo_agents.statistics.results import Result, finite


def ratings(names: list[str], results: Sequence[Result]) -> list[dict[str, Any]]:
    """Best first: the points per game whose differences fit the cross-table best, by least squares, with mean 0."""
    # The fit is linear: a rating is a weighted sum of the matches' scores.
    weights = np.array([[(name == one.agent) - (name == one.against) for one in results] for name in names])
    weights, scores = weights / (2 * len(names)), np.array([one.scores.mean(axis=1) for one in results])
    fresh = results[0].adjusted_scores is not None
    adjusted = np.array([one.adjusted_scores for one in results]) if fresh else None
    order = np.argsort(-weights @ scores.mean(axis=1), kind="stable").tolist()
    rated = []
    for entry, below in zip_longest(order, order[1:]):
        rating, ci95 = _weighted(weights[entry], scores, fresh)
        lead, lead_ci95 = (None, None) if below is None else _weighted(weights[entry] - weights[below], scores, fresh)
        row = {"agent": names[entry], "rating": rating, "ci95": ci95, "lead": lead, "lead_ci95": lead_ci95}
        if adjusted is not None:
            row["adjusted_rating"], row["adjusted_ci95"] = _weighted(weights[entry], adjusted, fresh)
        rated.append(row)
    return rated


def _weighted(weights: np.ndarray, scores: np.ndarray, fresh: bool) -> tuple[float, float | None]:
    """A weighted sum of the matches' means, and its interval. On fresh deals the matches are independent."""
    by_deal = weights @ scores
    return float(by_deal.mean()), finite(weighted_half_width(weights, scores) if fresh else half_width(by_deal))


def ranked_names(summary: Mapping[str, Any]) -> list[str]:
    still_in = [name for name in summary["agents"] if name not in summary.get("disqualified", ())]
    return [rating["agent"] for rating in summary["ratings"]] or still_in


def ranked_styles(summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    names = ranked_names(summary)
    return sorted(summary["styles"], key=lambda style: names.index(style["agent"]))
