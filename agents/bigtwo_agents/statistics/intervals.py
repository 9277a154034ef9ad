"""95% intervals. A half-width is infinite where there is too little evidence for an interval."""

import math

import numpy as np

FEWEST_DEALS = 10  # On fewer, even widened intervals cover skewed scores under 90% of the time.
_FEWEST_ALIKE = 100  # Fewer samples may be all alike by chance.
_FEWEST_FOR_SPREAD, _SQUARES_KURTOSIS = 300, 15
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
    """As text. JSON's null and a data frame's NaN stand for no mean, or for no interval."""
    if mean is None or math.isnan(mean):
        return ""
    if ci95 is None or not math.isfinite(ci95):
        return f"{mean:+z.2f}"
    return f"{mean:+z.2f} ± {max(ci95, 0.01) if ci95 else 0:.2f}"  # Rounding must not claim certainty.


def why_no_interval(deals: int, seeds: int | None = None) -> str:
    if seeds == 1:
        return "A score from one seed has no interval: train with 2 seeds or more."
    if deals < FEWEST_DEALS:
        return f"A score from fewer than {FEWEST_DEALS} deals has no interval: play more deals."
    return "A score that was the same in every deal has no interval: play more deals."


def half_width(samples: np.ndarray) -> float:
    """Of the interval for the mean of independent samples."""
    return weighted_half_width(np.ones(1), samples[None])


def student_half_width(samples: np.ndarray) -> float:
    """Of the plain t interval, which is too narrow for few samples that are skewed."""
    if len(samples) < 2:
        return math.inf
    return t95(len(samples) - 1) * float(samples.std(ddof=1)) / math.sqrt(len(samples))


def weighted_half_width(weights: np.ndarray, samples: np.ndarray) -> float:
    """For a weighted sum of the means of independent rows of samples, with Satterthwaite's degrees of freedom."""
    if (size := samples.shape[1]) < FEWEST_DEALS:
        return math.inf
    terms = weights[:, None] * samples
    if _are_alike(terms):
        return 0.0 if size >= _FEWEST_ALIKE else math.inf
    variances = terms.var(axis=1, ddof=1) / size
    freedom = round((size - 1) * float(variances.sum() ** 2 / (variances**2).sum()))
    return (t95(freedom) + _allowance_for_skew(terms)) * math.sqrt(variances.sum())


def crossed_half_width(scores: np.ndarray) -> float:
    """For the mean of a table of runs by deals, in which every run played the same deals.

    Runs and deals are both random, so this is a two-way random-effects model. The interval is never narrower than the
    t interval over the runs alone: pooled degrees of freedom would trust a few runs that agree by chance.
    """
    runs, deals = scores.shape
    by_run, by_deal = scores.mean(axis=1), scores.mean(axis=0)
    if runs < 2 or math.isinf(over_deals := half_width(by_deal)):
        return math.inf
    residuals = scores - by_run[:, None] - by_deal + scores.mean()
    # The spread of the runs' means and that of the deals' means both hold this noise, which must count once.
    noise = float((residuals**2).sum()) / ((runs - 1) * (deals - 1)) / scores.size
    from_runs = max(float(by_run.var(ddof=1)) / runs - noise, 0.0)
    return max(student_half_width(by_run), math.hypot(over_deals, t95(deals - 1) * math.sqrt(from_runs)))


def spread_half_width(samples: np.ndarray) -> float:
    """For the mean of squares or products of scores, which a few rare games can decide.

    It is widened by any kurtosis past that of the squares of normal scores. The factor was set as for the skewness.
    """
    if len(samples) < _FEWEST_FOR_SPREAD or _are_alike(samples[None]):
        return math.inf
    errors = samples - samples.mean()
    kurtosis = float((errors**4).mean() / errors.var() ** 2)
    allowance = 15 * max(kurtosis - _SQUARES_KURTOSIS, 0) / len(samples)
    return half_width(samples) + allowance * float(samples.std(ddof=1)) / math.sqrt(len(samples))


def share_interval(share: float, trials: float) -> tuple[float, float]:
    """Agresti and Coull's interval for the chance of an event, which has a width even if it never happened."""
    padded = trials + _Z**2
    centre = share + (0.5 - share) * _Z**2 / padded
    margin = _Z * math.sqrt(centre * (1 - centre) / padded) + 1 / trials**2  # The last term mends under 10 trials.
    return max(0.0, centre - margin), min(1.0, centre + margin)


def reach(estimate: float, ends: tuple[float, float]) -> float:
    """The least half-width round the estimate that holds both ends."""
    return max(estimate - ends[0], ends[1] - estimate)


def _are_alike(rows: np.ndarray) -> bool:
    """But for rounding."""
    return bool(np.ptp(rows, axis=1).max() <= 1e-12 * np.abs(rows).max())


def _allowance_for_skew(rows: np.ndarray) -> float:
    """What to add to Student's t point for the sum of these independent rows.

    A sample that lacks the rare large scores has both a wrong mean and a small spread. By Edgeworth's expansion that
    calls for about 2 skewness² / size more. Such a sample also hides its skewness, so some is assumed, and more at
    the first sign of it. The numbers give about 95% under `taiwan-online`, whose penalties double again and again.
    """
    errors = rows - rows.mean(axis=1, keepdims=True)
    skewness = (errors**3).mean(axis=1).sum() / (errors**2).mean(axis=1).sum() ** 1.5
    return float(6 + 3 * skewness**2 + min(25 * skewness**2, 12)) / rows.shape[1]
