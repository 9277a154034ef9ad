"""One number for each agent of a full cross-table."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from bigtwo_agents.intervals import half_width
from bigtwo_agents.results import Result, finite


def ratings(names: list[str], results: Sequence[Result]) -> list[dict[str, Any]]:
    """Best first: the points per game whose differences fit the cross-table best, by least squares, with mean 0."""
    by_deal = _fitted(names, results, lambda result: result.scores.mean(axis=1))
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
        adjusted = _fitted(names, results, lambda result: np.asarray(result.adjusted_scores))
        for rating, row in zip(rated, adjusted[order], strict=True):
            rating |= {"adjusted_rating": float(row.mean()), "adjusted_ci95": finite(half_width(row))}
    return rated


def _fitted(names: list[str], results: Sequence[Result], scores_of: Callable[[Result], np.ndarray]) -> np.ndarray:
    """The fit is linear in the scores, so it is made for each deal, and the spread over deals gives the intervals."""
    by_deal = np.zeros((len(names), results[0].deals))
    for result in results:
        share = scores_of(result) / (2 * len(names))
        by_deal[names.index(result.agent)] += share
        by_deal[names.index(result.against)] -= share
    return by_deal


def ranked_names(summary: Mapping[str, Any]) -> list[str]:
    still_in = [name for name in summary["agents"] if name not in summary.get("disqualified", ())]
    return [rating["agent"] for rating in summary["ratings"]] or still_in


def ranked_styles(summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    names = ranked_names(summary)
    return sorted(summary["styles"], key=lambda style: names.index(style["agent"]))
