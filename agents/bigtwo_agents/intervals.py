"""95% intervals."""

import math

import numpy as np

_Z = 1.959964
_FEW = {1: 12.7062, 2: 4.3027, 3: 3.1824, 4: 2.7764}


def t95(freedom: int) -> float:
    """Student's two-sided 95% point, by Fisher's series where that is accurate."""
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
        (79 * _Z**9 + 776 * _Z**7 + 1482 * _Z**5 - 1920 * _Z**3 - 945 * _Z) / 92160,
    )
    return _FEW.get(freedom) or sum(term / freedom**power for power, term in enumerate(terms))


def interval(mean: float | None, ci95: float | None) -> str:
    """As text. JSON's null and a data frame's NaN stand for no mean, or for no bound."""
    if mean is None or math.isnan(mean):
        return ""
    return f"{mean:+z.2f} ± {math.inf if ci95 is None or math.isnan(ci95) else ci95:.2f}"


def half_width(samples: np.ndarray) -> float:
    """Of the interval for the mean of independent samples. One sample sets no bound."""
    if len(samples) < 2:
        return math.inf
    return t95(len(samples) - 1) * float(samples.std(ddof=1)) / math.sqrt(len(samples))
