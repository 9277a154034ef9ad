"""One number for each agent of a full cross-table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bigtwo_agents.intervals import half_width, weighted_half_width
from bigtwo_agents.results import Result, finite


def ratings(names: list[str], results: Sequence[Result]) -> list[dict[str, Any]]:
    """Best first: the points per game whose differences fit the cross-table best, by least squares, with mean 0."""
    by_deal = _fitted(names, results)
    order = np.argsort(-by_deal.mean(axis=1), kind="stable").tolist()
    leads = [*(-np.diff(by_deal[order], axis=0)), None]
    rated = [
        {
            "agent": names[entry],
            "rating": float(by_deal[entry].mean()),
            "ci95": finite(half_width(by_deal[entry])),
            "lead": None if lead is None else float(lead.mean()),
            "lead_ci95": None if lead is None else finite(half_width(lead)),
        }
        for entry, lead in zip(order, leads, strict=True)
    ]
    if results[0].adjusted_scores is not None:
        _add_for_fresh_deals(rated, results)
    return rated


def _add_for_fresh_deals(rated: list[dict[str, Any]], results: Sequence[Result]) -> None:
    """No two matches share a deal then, so their variances add up. That gives steadier intervals than pairing would."""
    signs = [[(row["agent"] == one.agent) - (row["agent"] == one.against) for one in results] for row in rated]
    weights = np.array(signs) / (2 * len(rated))
    raw, adjusted = np.array([one.scores[:, 0] for one in results]), np.array([one.adjusted_scores for one in results])
    for place, (row, own) in enumerate(zip(rated, weights, strict=True)):
        row["ci95"] = finite(weighted_half_width(own, raw))
        if row["lead"] is not None:
            row["lead_ci95"] = finite(weighted_half_width(own - weights[place + 1], raw))
        row["adjusted_rating"] = float(own @ adjusted.mean(axis=1))
        row["adjusted_ci95"] = finite(weighted_half_width(own, adjusted))


def _fitted(names: list[str], results: Sequence[Result]) -> np.ndarray:
    """The fit is linear in the scores, so it is made for each deal, and the spread over deals gives the intervals."""
    by_deal = np.zeros((len(names), results[0].deals))
    for result in results:
        share = result.scores.mean(axis=1) / (2 * len(names))
        by_deal[names.index(result.agent)] += share
        by_deal[names.index(result.against)] -= share
    return by_deal


def ranked_names(summary: Mapping[str, Any]) -> list[str]:
    still_in = [name for name in summary["agents"] if name not in summary.get("disqualified", ())]
    return [rating["agent"] for rating in summary["ratings"]] or still_in


def ranked_styles(summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    names = ranked_names(summary)
    return sorted(summary["styles"], key=lambda style: names.index(style["agent"]))
