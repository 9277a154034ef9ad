"""Cards, read as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from bigtwo_env.errors import NotationError, quoted
from bigtwo_env.support.markup import cards_html

RANKS = "3456789TJQKA2"
SUITS = "DCHS"
LONGEST_TEXT = 1000


@dataclass(frozen=True, slots=True)
class Play:
    """Some cards, lowest first, and their kind. The pass has no cards and the kind "pass"."""

    cards: tuple[str, ...]
    kind: str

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

_SUIT_NAMES = {
    "D": "D DIAMOND DIAMONDS ♦ ♢ ◆ ◇ 🔶 🔷 階磚 阶砖 街磚 街砖"
    " 方塊 方块 方片 方磚 方砖 磚塊 砖块 紅磚 红砖 鑽石 钻石 菱形",
    "C": "C CLUB CLUBS ♣ ♧ ☘ 🍀 梅花 草花 黑梅",
    "H": "H HEART HEARTS ♥ ♡ ❤ 紅心 红心 紅桃 红桃 愛心 爱心",
    "S": "S SPADE SPADES ♠ ♤ 葵扇 黑桃",
}
_SYMBOLS = {name: suit for suit, names in _SUIT_NAMES.items() for name in names.split()}
_SYMBOLS |= {rank: rank for rank in RANKS} | {"10": "T", "🔟": "T", "JACK": "J", "QUEEN": "Q", "KING": "K", "ACE": "A"}
_SYMBOL = re.compile("|".join(sorted(_SYMBOLS, key=len, reverse=True)) + "|.", re.DOTALL)
_SEPARATOR = re.compile(r"""(?:[\s,、;.。·・/|+()\[\]'"“”‘’–—-]|\bOF\b)+""")
_RANK_FIRST, _SUIT_FIRST = f"[{RANKS}][{SUITS}]", f"[{SUITS}][{RANKS}]+"
_WHOLE_CARDS = re.compile(f"(?:{_RANK_FIRST})*(?:{_SUIT_FIRST})*")
_PASSES = {"PASS", "P", "過", "过", "過牌", "过牌", "不出", "不要"}
# Emoji marks and invisible characters go; Unicode's one-character playing cards are spelled out.
_TIDY: dict[int, str | None] = dict.fromkeys([0xFE0E, 0xFE0F, 0x20E3, 0x200B, 0x200D, 0x200E, 0xFEFF])
_TIDY |= {
    0x1F0A1 + 16 * row + column: f" {rank}{suit} "
    for row, suit in enumerate("SHDC")
    for column, rank in enumerate("A23456789TJ-QK")
    if rank != "-"
}


def read_cards(cards: Cards) -> tuple[str, ...]:
    """Each card as rank then suit, in the order given. A pass has none."""
    if isinstance(cards, Play):
        return _read_text(str(cards))
    if isinstance(cards, str):
        return _read_text(cards)
    try:
        names = list(islice(cards, LONGEST_TEXT + 1))
        text = " ".join(names)
    except TypeError:
        raise NotationError(f"{quoted(cards)} is not cards: give text such as '3D 3H'") from None
    return _read_text(text) if names else ()


def read_suits(text: str) -> str:
    return "".join(_letters(word, text) for word in _words(text.replace("<", " ")))


def _words(text: str) -> list[str]:
    if len(text) > LONGEST_TEXT:
        raise NotationError(f"cards are limited to {LONGEST_TEXT:,} characters, not {len(text):,}")
    return [word for word in _SEPARATOR.split(unicodedata.normalize("NFKC", text.translate(_TIDY)).upper()) if word]


@lru_cache(maxsize=4096)
def _read_text(text: str) -> tuple[str, ...]:
    words = _words(text)
    if not words:
        raise NotationError("no cards are given")
    if len(words) == 1 and words[0] in _PASSES:
        return ()
    if _PASSES.intersection(words):
        raise NotationError(f"{quoted(text)} is ambiguous: a pass stands alone")
    cards = [card for group in _groups([_letters(word, text) for word in words], text) for card in _cards(group)]
    for place, card in enumerate(cards):
        if card in cards[:place]:
            raise NotationError(f"{card} is repeated in {quoted(text)}")
    return tuple(cards)


def _letters(word: str, text: str) -> str:
    try:
        return "".join(_SYMBOLS[symbol] for symbol in _SYMBOL.findall(word))
    except KeyError as error:
        if error.args[0] == "\ufffd":
            raise NotationError(f"{quoted(text)} has unreadable characters: save the text as UTF-8") from None
        raise NotationError(f"{error.args[0]!r} in {quoted(text)} is neither a rank nor a suit") from None


def _groups(words: list[str], text: str) -> list[str]:
    """Stretches of whole cards. Words count alone where they can, so that each may choose its own order."""
    for groups in (words, ["".join(words)]):
        if all(_WHOLE_CARDS.fullmatch(group) for group in groups):
            return groups
    loose = next(word for word in words if not _WHOLE_CARDS.fullmatch(word))
    if set(loose) <= set(RANKS):
        raise NotationError(f"{loose} in {quoted(text)} has no suit")
    if set(loose) <= set(SUITS):
        raise NotationError(f"{loose} in {quoted(text)} has no rank")
    raise NotationError(f"{quoted(text)} is ambiguous: give each card one rank and one suit, as in '3D 4H'")


def _cards(group: str) -> list[str]:
    cards = []
    for part in re.findall(f"{_RANK_FIRST}|{_SUIT_FIRST}", group):
        cards += [part] if part[0] in RANKS else [rank + part[0] for rank in part[1:]]
    return cards
