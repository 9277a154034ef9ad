"""A run's metrics as curves."""

from collections.abc import Iterable

from bigtwo_train.runs.metrics import Row

_MOST_POINTS = 400
Series = dict[str, list[tuple[float, float]]]


def series_of(rows: Iterable[Row]) -> Series:
    """Each metric against millions of decisions. Long series are halved as they grow, to bound the memory."""
    series: Series = {}
    stride = 1
    for number, row in enumerate(rows):
        if number == 2 * stride * _MOST_POINTS:
            stride *= 2
            series = {name: points if _is_score(name) else points[::2] for name, points in series.items()}
        for name, value in row.items():
            if "/" in name and (_is_score(name) or number % stride == 0):
                series.setdefault(name, []).append((row["steps"] / 1e6, value))
    return series


def is_measured(series: Series) -> bool:
    return bool(names_under("score/", series))


def _is_score(name: str) -> bool:
    return name.startswith(("score/", "ci95/", "win_rate/"))


def names_under(prefix: str, series: Series) -> list[str]:
    return [name.removeprefix(prefix) for name in series if name.startswith(prefix)]
