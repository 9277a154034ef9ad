"""Cards, read as people type them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from bigtwo_env.errors import NotationError, quoted
from bigtwo_env.notation.cards import LONGEST_TEXT, read_ranks, read_suits, read_text
from bigtwo_env.notation.markup import cards_html
from bigtwo_env.notation.spelling import RANKS, SUITS

__all__ = ["RANKS", "SUITS", "Cards", "Hand", "Play", "as_turn", "read_cards", "read_ranks", "read_suits"]


@dataclass(frozen=True, slots=True)
class Play:
    """An immutable, hashable play: some cards and their kind. `str` gives its text."""

    cards: tuple[str, ...]  # Such as ("3D", "3H"), lowest first. A pass has none.
    kind: str  # Such as "pair", "full_house" or "pass".

    def __str__(self) -> str:
        return " ".join(self.cards) or "pass"

    def _repr_html_(self) -> str:
        return cards_html(self.cards) or "pass"


class Hand(tuple[str, ...]):
    """A tuple of cards that draws itself."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        return cards_html(self)


Cards = str | Play | Iterable[str]


def read_cards(cards: Cards) -> tuple[str, ...]:
    """Each card as rank then suit, in the order given. A pass has none."""
    if isinstance(cards, Play):
        return read_text(str(cards))
    if isinstance(cards, str):
        return read_text(cards)
    try:
        names = list(islice(cards, LONGEST_TEXT + 1))
        text = " ".join(names)
    except TypeError:
        raise NotationError(f"{quoted(cards)} is not cards: give text such as '3D 3H'") from None
    return read_text(text) if names else ()


def as_turn(play: Cards) -> Cards:
    """An item of a list of turns. Empty text has a place of its own there, so it is a pass."""
    return "pass" if isinstance(play, str) and not play.strip() else play
