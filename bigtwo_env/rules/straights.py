"""Which runs are straights, and their order. A run is written with its deciding rank last."""

import re
import unicodedata

from bigtwo_env.errors import RulesError, quoted
from bigtwo_env.notation import RANKS
from bigtwo_env.support.validation import match_name

_PLAIN = tuple(RANKS[low : low + 5] for low in range(8))
ORDERS = {
    "jqka2-high": (*_PLAIN, "JQKA2"),
    "23456-low": ("23456", *_PLAIN),
    "a2345-second": ("23456", *_PLAIN[:-1], "2345A", "TJQKA"),
    "a2345-low": ("A2345", "23456", *_PLAIN),
    "a2345-high": (*_PLAIN, "34562", "A3452"),
    "23456-high": ("A2345", *_PLAIN, "34562"),
    "no-twos": _PLAIN,
}
_VERSIONS = {
    "v1": "jqka2-high",
    "v2": "23456-low",
    "v3": "a2345-second",
    "v4": "a2345-low",
    "v5": "a2345-high",
    "v6": "a2345-low",
}
_CIRCLE = [(RANKS * 2)[low : low + 5] for low in range(13)]


def runs_of(straights: str | tuple[str, ...]) -> tuple[str, ...]:
    return ORDERS[straights] if isinstance(straights, str) else straights


def spelled_in_order(run: str) -> str:
    """As players say it: A2345, whichever card decides."""
    return next(spelling for spelling in _CIRCLE if set(spelling) == set(run))


def read_straights(value: object) -> str | tuple[str, ...]:
    """One spelling for each order: its name if it has one, else its runs."""
    if not isinstance(value, list | tuple):
        name = match_name(value, [*ORDERS, *_VERSIONS], "straights value", RulesError)
        return _VERSIONS.get(name, name)
    runs: list[str] = []
    for run in map(_read_run, value):
        if any(set(run) == set(earlier) for earlier in runs):
            raise RulesError(f"straights lists the run {run} twice")
        runs.append(run)
    return next((name for name, order in ORDERS.items() if order == tuple(runs)), tuple(runs))


def _read_run(value: object) -> str:
    text = value[:40] if isinstance(value, str) else quoted(value)
    ranks = re.sub(r"[\s,-]", "", unicodedata.normalize("NFKC", text).upper()).replace("10", "T")
    for run in _CIRCLE:
        if sorted(run) == sorted(ranks):
            return run.replace(ranks[-1], "") + ranks[-1]
    raise RulesError(
        f"{quoted(value)} in straights is not a run: give five consecutive ranks, with the deciding rank last"
    )
