"""Scores without the luck of their deals."""

import numpy as np

# What is assumed of the slope of scores on luck before any game is seen: its mean and its standard deviation.
_USUAL_SLOPE, _SLOPE_SPREAD = 0.9, 0.25


def without_luck(scores: np.ndarray, luck: np.ndarray) -> np.ndarray:
    """Each game's score, less what its luck explains. The expected mean stays the same.

    A weak player makes less of good cards, so the slope is fitted. Odd games take it from the even ones, and even games
    from the odd ones, since a slope that was fitted on the same games would bias the mean.
    """
    adjusted = scores.astype(np.float64)
    for own, other in ((0, 1), (1, 0)):
        adjusted[own::2] -= _slope(scores[other::2], luck[other::2]) * luck[own::2]
    return adjusted


def _slope(scores: np.ndarray, luck: np.ndarray) -> float:
    """The usual slope and the fitted one, each weighted by its precision. Games of nearly equal luck say little."""
    if len(luck) < 2 or not luck.var():
        return _USUAL_SLOPE
    unexplained, spread = scores - _USUAL_SLOPE * luck, luck - luck.mean()
    return _USUAL_SLOPE + float(spread @ unexplained / (spread @ spread + unexplained.var(ddof=1) / _SLOPE_SPREAD**2))
