"""Cards as other programs write them in records: as objects, and with numbers for all ranks."""

import re
from collections.abc import Mapping
from typing import Any

from bigtwo_env.errors import NotationError, quoted
from bigtwo_env.notation import RANKS, SUITS, read_ranks, read_suits
from bigtwo_env.support.validation import plain

_NUMBERED = {"1": "A", "11": "J", "12": "Q", "13": "K", "14": "A", "15": "2"}
_NUMBER = re.compile(r"(?<!\d)1[1-5]?(?!\d)")
_RUN_TOGETHER = re.compile(f"[{RANKS}]{{2}}")


def in_our_notation(cards: Any) -> Any:
    """A hand or a play, of the same shape. What is not cards at all stays as it is, for its reader to refuse."""
    if isinstance(cards, str):
        return _with_letters(cards) if _NUMBER.search(cards) else cards
    if isinstance(cards, list | tuple):
        return [card if isinstance(card, list | tuple) else in_our_notation(card) for card in cards]
    return _card_of(cards) if isinstance(cards, Mapping) else cards


def _with_letters(text: str) -> str:
    lettered = _NUMBER.sub(lambda number: _NUMBERED[number[0]], text)
    # Where one suit serves several ranks, as in D345, H12 may be two cards.
    if any(_RUN_TOGETHER.search(read_suits(word)) for word in re.split(r"[\s,;]", lettered)):
        for number in _NUMBER.findall(text):
            if number[1:] not in ("", "1"):
                both = f"{number} may be the rank {_NUMBERED[number]}, or the ranks A and {number[1]}"
                raise NotationError(f"{quoted(text)} is ambiguous: {both}; give each card its own suit")
    return lettered


def _card_of(card: Mapping[Any, Any]) -> str:
    parts = {plain(str(key)): str(value) for key, value in card.items()}
    rank, suit = parts.get("rank", parts.get("value", "")), parts.get("suit", "")
    if suit.isdigit():
        raise NotationError(f"{quoted(card)} is ambiguous: programs number the suits in different orders, so name them")
    # Elsewhere 0 is short for ten. A program that writes it here counts its ranks from 0.
    rank, suit = (rank != "0" and read_ranks(_with_letters(rank))) or "", read_suits(suit)
    if len(rank) != 1 or suit not in list(SUITS):
        raise NotationError(f"{quoted(card)} is not a card: it needs one 'rank' and one 'suit'")
    return rank + suit
