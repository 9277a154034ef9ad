"""The ways to write a rank, a suit and a pass."""

import re
import unicodedata

from bigtwo_env.errors import NotationError, quoted

RANKS = "3456789TJQKA2"
SUITS = "DCHS"
OPENING, CLOSING, QUOTES = "([{【「『", ")]}】」』", "'\""
BRACKET = f"[{re.escape(OPENING + CLOSING)}]"
EMPTY_BRACKETS = rf"[{re.escape(OPENING)}]\s*+[{re.escape(CLOSING)}]"

_NAMES = {
    "D": "DIAMOND DIAMONDS ♦ ♢ ◆ ◇ 🔶 🔷 階磚 阶砖 街磚 街砖"
    " 方塊 方块 方片 方磚 方砖 磚塊 砖块 紅磚 红砖 鑽石 钻石 菱形",
    "C": "CLUB CLUBS ♣ ♧ ☘ 🍀 梅花 草花 黑梅",
    "H": "HEART HEARTS ♥ ♡ ❤ 紅心 红心 紅桃 红桃 愛心 爱心",
    "S": "SPADE SPADES ♠ ♤ 葵扇 黑桃",
    "3": "THREE 三",
    "4": "FOUR 四",
    "5": "FIVE 五",
    "6": "SIX 六",
    "7": "SEVEN 七",
    "8": "EIGHT 八",
    "9": "NINE 九",
    "T": "TEN 十 10 0 🔟",
    "J": "JACK 勾 钩 鉤",
    "Q": "QUEEN 圈",
    "K": "KING 老K",
    "A": "ACE 尖",
    "2": "TWO DEUCE 二 老二",
}
_LETTERS = {name: letter for letter, names in _NAMES.items() for name in [letter, *names.split()]} | {"OF": ""}
_SYMBOL = re.compile("|".join(sorted(_LETTERS, key=len, reverse=True)) + "|.", re.DOTALL)
_ENGLISH_RANKS = [name for rank in RANKS for name in _NAMES[rank].split() if name.isascii() and name.isalpha()]
# These would spell cards that are not meant: KINGS is not the K of S, and neither S03 nor 黑桃十三 holds a ten.
_FALSE_FRIEND = re.compile(rf"(?:{'|'.join(_ENGLISH_RANKS)})S(?!PADE)|(?<![\dJQKA])0\d(?![\dJQKA])|十[二三]")
_UNREADABLE = re.compile("[\ufffd\ud800-\udfff]")
_PASS_WORDS = "PASS PASSES PASSED P SKIP SKIPS SKIPPED 過 过 過牌 过牌 不出 不要 要不起 唔要"
_PASSES = frozenset(_PASS_WORDS.split())

# Emoji marks and invisible characters go; Unicode's one-character playing cards are spelled out.
_TIDY: dict[int, str | None] = dict.fromkeys([0xFE0E, 0xFE0F, 0x20E3, 0x200B, 0x200D, 0x200E, 0xFEFF])
_TIDY |= {
    0x1F0A1 + 16 * row + column: f" {rank}{suit} "
    for row, suit in enumerate("SHDC")
    for column, rank in enumerate("A23456789TJ-QK")
    if rank != "-"
}
_PLAIN_MARKS = str.maketrans("“”‘’‐‒–—−・", "\"\"''-----·")


def tidy(text: str) -> str:
    """The text with one form of each dash, quote and full-width character."""
    return unicodedata.normalize("NFKC", text.translate(_TIDY)).translate(_PLAIN_MARKS)


def is_pass(word: str) -> bool:
    return word.upper() in _PASSES


def letters_of(word: str, text: str) -> str:
    """A letter of RANKS or SUITS for each name in an upper-case word. Errors quote `text`, which holds the word."""
    if _UNREADABLE.search(word):
        raise NotationError(f"{quoted(text)} has unreadable characters: type or save the text as UTF-8")
    symbols = _SYMBOL.findall(word)
    if unknown := [symbol for symbol in symbols if symbol not in _LETTERS] or _FALSE_FRIEND.findall(word):
        raise NotationError(f"{unknown[0]!r} in {quoted(text)} is neither a rank nor a suit")
    return "".join(map(_LETTERS.__getitem__, symbols))
