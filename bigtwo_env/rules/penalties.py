"""What a loser pays for each card, by the number of cards left."""

from collections.abc import Iterator, Mapping

from bigtwo_env.errors import RulesError, quoted
from bigtwo_env.support.validation import read_whole_number, whole_number

_MOST_CARDS = 26
_HIGHEST_RATE = 1000  # With every doubling, scores then stay below 2**24, up to which float32 is exact.
_HONG_KONG = {8: 2, 10: 3, 13: 4}

# The scorings that count cards, with their own steps.
OWN_STEPS: dict[str, Mapping[int, int]] = {
    "cards": {},
    "hong-kong": _HONG_KONG,
    "pagat": {10: 2, 13: 3},
    "mainland": _HONG_KONG,
    "taiwan": {10: 2},
}


class Steps(Mapping[int, int]):
    """From each number of cards upward, the points per card. Unlike a dict, it is frozen and hashable."""

    def __init__(self, rates: Mapping[int, int]) -> None:
        self._rates = dict(sorted(rates.items()))

    def __getitem__(self, cards: int) -> int:
        return self._rates[cards]

    def __iter__(self) -> Iterator[int]:
        return iter(self._rates)

    def __len__(self) -> int:
        return len(self._rates)

    def __hash__(self) -> int:
        return hash(tuple(self._rates.items()))

    def __repr__(self) -> str:
        return repr(self._rates)


def read_steps(value: object) -> Steps:
    """TOML and JSON give the keys as text."""
    if value is None:
        return Steps({})
    if not isinstance(value, Mapping):
        raise RulesError(f"penalty_steps must map numbers of cards to points per card, not {quoted(value)}")
    rates: dict[int, int] = {}
    for key, rate in value.items():
        cards = _read_number(key, "a number of cards in penalty_steps", _MOST_CARDS)
        if cards in rates:
            raise RulesError(f"penalty_steps gives the step at {cards} cards twice")
        rates[cards] = _read_number(rate, f"the penalty per card from {cards} cards", _HIGHEST_RATE)
    return Steps(rates)


def _read_number(value: object, what: str, most: int) -> int:
    return whole_number(read_whole_number(value, what, RulesError), what, 1, most, RulesError)
