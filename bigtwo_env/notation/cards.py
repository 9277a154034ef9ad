"""The grammar of one play or hand: which suit goes with which rank."""

import re
from functools import lru_cache
from typing import NamedTuple

from bigtwo_env.errors import NotationError, quoted
from bigtwo_env.notation.spelling import BRACKET, EMPTY_BRACKETS, QUOTES, RANKS, SUITS, is_pass, letters_of, tidy

LONGEST_TEXT = 1000

# The apostrophe of "3's" separates nothing: the S is a plural.
_GAP = re.compile(rf"""((?:[\s,、;.。·/|+&_"-]|{BRACKET}|(?<!\w)'|'(?!S\b)|\b(?:OF|AND)\b)+)""")
_DASH = re.compile(r" *(?:-+|\.{2,}) *")
_PASS_MARK = re.compile(rf"[\s{QUOTES}]*+(?:--?|{EMPTY_BRACKETS}|{BRACKET}--?{BRACKET})[\s{QUOTES}]*+")
_RANK_FIRST, _SUIT_FIRST = f"[{RANKS}][{SUITS}]", f"[{SUITS}][{RANKS}]+"
_WHOLE_CARDS = re.compile(f"(?:{_RANK_FIRST})*(?:{_SUIT_FIRST})*")
# In "S4 K5" the K5 looks like a card with a mistyped suit.
_FALSE_CARD = re.compile(rf"\b[{SUITS}][{RANKS}](?: [{RANKS}])* ([{RANKS}]{{2}})\b")
_RUN = 5


class _Word(NamedTuple):
    gap: str  # What stands before it.
    letters: str
    first_card: int  # Each rank makes one card, so this is the number of ranks before it.


@lru_cache(maxsize=4096)
def read_text(text: str) -> tuple[str, ...]:
    spelled = _split(text)
    if _PASS_MARK.fullmatch(tidy(text)) or (len(spelled) == 1 and is_pass(spelled[0][1])):
        return ()
    if not spelled:
        raise NotationError("no cards are given")
    if any(is_pass(word) for _, word in spelled):
        raise NotationError(f"{quoted(text)} is ambiguous: a pass stands alone")
    words = _words(spelled, text)
    cards = _with_runs(_suited(words, text), words, text)
    for place, card in enumerate(cards):
        if card in cards[:place]:
            raise NotationError(f"{card} is repeated in {quoted(text)}")
    return tuple(cards)


def read_suits(text: str) -> str:
    return "".join(letters_of(word, text) for _, word in _split(text.replace("<", " ")))


def read_ranks(text: str) -> str | None:
    """The ranks of text that names no suit, such as 33 or 3-7. None for any other text."""
    try:
        words = _words(_split(text), text)
    except NotationError:
        return None
    ranks = "".join(word.letters for word in words)
    if not ranks or set(ranks) & set(SUITS):
        return None
    is_range = len(words) == len(ranks) == 2 and _DASH.fullmatch(words[1].gap)
    return (is_range and _run(ranks[0], ranks[1])) or ranks


def _split(text: str) -> list[tuple[str, str]]:
    """Each word, after the gap that comes before it."""
    if len(text) > LONGEST_TEXT:
        raise NotationError(f"cards are limited to {LONGEST_TEXT:,} characters, not {len(text):,}")
    parts = ["", *_GAP.split(tidy(text).upper())]
    return [(gap, word) for gap, word in zip(parts[::2], parts[1::2], strict=True) if word]


def _words(spelled: list[tuple[str, str]], text: str) -> list[_Word]:
    words: list[_Word] = []
    ranks = 0
    for gap, word in spelled:
        letters = letters_of(word, text)
        if words and (gap == "_" or ("OF" in gap and letters.startswith(tuple(SUITS)))):
            words[-1] = words[-1]._replace(letters=words[-1].letters + letters)
        else:
            words.append(_Word(gap, letters, ranks))
        ranks += sum(letter in RANKS for letter in letters)
    return words


def _cards(letters: str) -> list[str] | None:
    if not _WHOLE_CARDS.fullmatch(letters):
        return None
    cards = []
    for part in re.findall(f"{_RANK_FIRST}|{_SUIT_FIRST}", letters):
        cards += [part] if part[0] in RANKS else [rank + part[0] for rank in part[1:]]
    return cards


def _suited(words: list[_Word], text: str) -> list[str]:
    """Words count alone where they can, so that each may choose its own order. Otherwise a suit may serve several."""
    alone = [_cards(word.letters) for word in words]
    if all(alone):
        return [card for cards in alone for card in cards or ()]
    together = _cards("".join(word.letters for word in words))
    if not together:
        raise _incomplete(words[[bool(cards) for cards in alone].index(False)].letters, text)
    for word, cards in zip(words, alone, strict=True):
        if cards and cards != together[word.first_card : word.first_card + len(cards)]:
            raise _ambiguous(text)
    _check_shared_suits(words, text)
    return together


def _check_shared_suits(words: list[_Word], text: str) -> None:
    """A suit does not reach a rank that may be something else, such as the count in "♠K (3)"."""
    if false_card := _FALSE_CARD.search(" ".join(word.letters for word in words)):
        raise _incomplete(false_card[1], text)
    before, in_brackets = "", False
    for word in words:
        bracket = bool(re.search(BRACKET, word.gap))
        if re.search(f"{_SUIT_FIRST}$", before) and word.letters.startswith(tuple(RANKS)):
            if bracket and not in_brackets and _cards(before + word.letters[0]):
                raise _incomplete(word.letters, text)
        else:
            in_brackets = bracket and word.letters.startswith(tuple(RANKS))
        before += word.letters


def _incomplete(letters: str, text: str) -> NotationError:
    if letters and set(letters) <= set(RANKS):
        return NotationError(f"{letters} in {quoted(text)} has no suit")
    if letters and set(letters) <= set(SUITS):
        return NotationError(f"{letters} in {quoted(text)} has no rank")
    return _ambiguous(text)


def _ambiguous(text: str) -> NotationError:
    return NotationError(f"{quoted(text)} is ambiguous: give each card one rank and one suit, as in '3D 4H'")


def _with_runs(cards: list[str], words: list[_Word], text: str) -> list[str]:
    """A dash has one meaning in a text. It marks a range only if each dash joins just two cards, of one suit."""
    dashes = {word.first_card: word for word in words[1:] if _DASH.fullmatch(word.gap)}
    if not all(0 < end < len(cards) and cards[end - 1][1] == cards[end][1] and end + 1 not in dashes for end in dashes):
        return cards
    for end, word in reversed(dashes.items()):
        first, last, suit = cards[end - 1][0], cards[end][0], cards[end][1]
        if _steps(first, last) in (0, 1, len(RANKS) - 1):
            continue
        before = "".join(earlier.letters for earlier in words[: words.index(word)])
        if not (run := _run(first, last)) or not {before[-1], word.letters[:1]} <= set(RANKS):
            raise NotationError(
                f"{quoted(text)} is ambiguous: it may mean just {first}{suit} and {last}{suit}, "
                f"or all the cards from {first}{suit} to {last}{suit}; name each card"
            )
        cards[end - 1 : end + 1] = [rank + suit for rank in run]
    return cards


def _steps(first: str, last: str) -> int:
    return (RANKS.index(last) - RANKS.index(first)) % len(RANKS)


def _run(first: str, last: str) -> str | None:
    """The five ranks in a row that have these two at their ends."""
    if _steps(first, last) == _RUN - 1:
        return (RANKS * 2)[RANKS.index(first) :][:_RUN]
    return _run(last, first) if _steps(last, first) == _RUN - 1 else None
