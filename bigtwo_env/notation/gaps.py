"""A history as words and the gaps between them. Only a gap can end a turn."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from bigtwo_env.errors import NotationError
from bigtwo_env.notation.spelling import BRACKET, CLOSING, EMPTY_BRACKETS, OPENING, QUOTES, tidy

LONGEST_HISTORY = 10_000


class Weight(IntEnum):
    """How strongly a mark separates."""

    SPACE = 0
    EDGE = 1  # Of brackets or quotes.
    LIST = 2
    TIGHT = 3  # A comma or a bar with no space beside it.
    COMMA = 4
    BAR = 5
    SEMICOLON = 6
    LINE = 7


BARS = "./|\t"  # Some people put these between cards, and others between turns.
_SIGNS = {"、": Weight.LIST, "\t": Weight.TIGHT, ";": Weight.SEMICOLON, "→": Weight.SEMICOLON, "\n": Weight.LINE}
_SIGNS |= {",": Weight.COMMA, ".": Weight.BAR, "/": Weight.BAR, "|": Weight.BAR}
_FIELD_ENDS = ",、;/|"
_IN_GAP = re.escape(" " + "".join(_SIGNS) + OPENING + CLOSING + QUOTES)
_WORD = re.compile(rf"((?:\.{{2,}}|(?<=\w)'(?=[sS]\b)|[^{_IN_GAP}])+)")
_LONE_DASH = rf"(?<![^{_IN_GAP}])--?(?![^{_IN_GAP}])"
_DASH_AS_TURN = re.compile(rf"{_LONE_DASH}(?! ?(?:[^{_IN_GAP}-]|[{re.escape(OPENING)}])| [{QUOTES}])")
_DASH_BETWEEN_BRACKETS = re.compile(f"[{re.escape(CLOSING)}{QUOTES}]--?[{re.escape(OPENING)}{QUOTES}]")
_EMPTY_QUOTES = rf"(?<![^{_IN_GAP}])(?:''|\"\")(?![^{_IN_GAP}]|[{QUOTES}])"


class Mark(NamedTuple):
    """Marks compare by strength: one outside brackets is stronger than any inside."""

    height: int  # Minus the number of brackets and quotes around it.
    weight: float
    sign: str


@dataclass(frozen=True)
class Gap:
    text: str
    marks: tuple[Mark, ...]

    @cached_property
    def strongest(self) -> Mark:
        return max(self.marks)

    @property
    def has_bracket(self) -> bool:
        return bool(re.search(BRACKET, self.text))

    @cached_property
    def field_ends(self) -> int:
        """How often its most frequent separator occurs."""
        signs = Counter((mark.height, mark.sign) for mark in self.marks if mark.sign in _FIELD_ENDS)
        return max(signs.values(), default=0)

    @property
    def empty_fields(self) -> int:
        return max(self.field_ends - 1, 0)

    @cached_property
    def empty_cells(self) -> int:
        """The empty fields, if the text is a table: there, each tab and each line end closes a field too."""
        height, tabs = self.strongest.height, "" if self.field_ends else "\t"
        return max(sum(m.height == height and m.sign in f"{_FIELD_ENDS}{tabs}\n" for m in self.marks) - 1, 0)

    @property
    def ends_a_line(self) -> bool:
        """Whether it is one separator and a line end, as in a long list that is wrapped."""
        return bool(re.fullmatch("[^\n]*\n[^\n]*", self.text)) and not set(self.text.split("\n")[1]) & {*_FIELD_ENDS}


def split_history(text: str) -> tuple[list[str], list[Gap]]:
    """The words, and the gaps around them: gap i comes before word i, and the last gap ends the text."""
    if len(text) > LONGEST_HISTORY:
        raise NotationError(f"a history is limited to {LONGEST_HISTORY:,} characters, not {len(text):,}")
    parts = _WORD.split(_plain(text))
    around: list[str] = []
    return parts[1::2], [_gap(part, around) for part in parts[::2]]


def _plain(text: str) -> str:
    """One spelling for each separator, and a word for each pass. Any other dash joins its neighbours into one word."""
    # A full-width mark holds its own space.
    text = tidy(text.replace("，", ", ").replace("。", ". "))
    text = re.sub(r"[^\S\t\n]+", " ", "\n".join(text.splitlines())).strip(" \n")
    text = re.sub(r"(?:--?|=)?>", "→", text)
    if quoted_list := re.fullmatch(r"""(['"])(\[(?:(?!\1).)*\])\1""", text):  # A shell has left its quotes on.
        text = quoted_list[2]
    if re.fullmatch(f"{EMPTY_BRACKETS}|''|\"\"", text):
        return ""
    text = re.sub(_EMPTY_QUOTES, "'pass'", re.sub(EMPTY_BRACKETS, "[pass]", text))
    if _DASH_AS_TURN.search(text):
        text = re.sub(_LONE_DASH, "pass", text)
    text = re.sub(rf"(?m)^[ \t]*- (?=[{_IN_GAP}]*+[^{_IN_GAP}])", "", text)  # The bullets of a list.
    return _DASH_BETWEEN_BRACKETS.sub("-", re.sub(r" ?([-+&·]|\.{2,}) ?", r"\1", text))


def _gap(text: str, around: list[str]) -> Gap:
    """`around` holds the brackets and quotes that are open, and is kept up to date."""
    marks = [Mark(-len(around), Weight.SPACE, " ")]
    for sign in text:
        if sign in _SIGNS:
            tight = sign in ",./|" and not re.search(r"\s", text)
            marks.append(Mark(-len(around), Weight.TIGHT if tight else _SIGNS[sign], sign))
        elif sign in CLOSING or (around[-1:] == [sign] and sign in QUOTES):
            del around[-1:]
            marks.append(Mark(-len(around), Weight.EDGE, "["))
        elif sign != " ":
            marks.append(Mark(-len(around), Weight.EDGE, "["))
            around.append(sign)
    return Gap(text, tuple(marks))
