"""95% intervals."""

import math

import numpy as np

_Z = 1.959964
_FEW = {1: 12.7062, 2: 4.3027, 3: 3.1824, 4: 2.7764}


def t95(freedom: int) -> float:
    """Student's two-sided 95% point, by Fisher's series where that is accurate.

    Importing scipy.special for it would add 0.25 s to a short evaluation of 0.83 s, and 143 MB to an install.
    """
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
    return student_half_width(samples)


def student_half_width(samples: np.ndarray) -> float:
    """Of the plain t interval."""
    if len(samples) < 2:
        return math.inf
    return t95(len(samples) - 1) * float(samples.std(ddof=1)) / math.sqrt(len(samples))


def weighted_half_width(weights: np.ndarray, samples: np.ndarray) -> float:
    """For a weighted sum of the means of independent rows of samples, with Satterthwaite's degrees of freedom."""
    if (size := samples.shape[1]) < 2:
        return math.inf
    variances = weights**2 * samples.var(axis=1, ddof=1) / size
    if not (variance := float(variances.sum())):
        return 0.0
    return t95(max(1, int((size - 1) * variance**2 / (variances**2).sum()))) * math.sqrt(variance)


def crossed_half_width(scores: np.ndarray) -> float:
    """For the mean of a table of runs by deals, in which every run played the same deals.

    Runs and deals are both random, so this is a two-way random-effects model, with Satterthwaite's degrees of freedom.
    One run or one deal sets no bound.
    """
    runs, deals = scores.shape
    if min(runs, deals) < 2:
        return math.inf
    by_run, by_deal = scores.mean(axis=1), scores.mean(axis=0)
    residuals = scores - by_run[:, None] - by_deal + scores.mean()
    # The spread of the runs' means and that of the deals' means both hold this noise, which must count once.
    noise = float((residuals**2).sum()) / ((runs - 1) * (deals - 1)) / scores.size
    from_runs, from_deals = float(by_run.var(ddof=1)) / runs, max(float(by_deal.var(ddof=1)) / deals - noise, 0.0)
    if not (variance := max(from_runs, noise) + from_deals):
        return 0.0
    freedom = variance**2 / (max(from_runs, noise) ** 2 / (runs - 1) + from_deals**2 / (deals - 1))
    return t95(max(1, int(freedom))) * math.sqrt(variance)
