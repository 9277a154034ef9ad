"""Finds the play in a model's reply."""

import re
from contextlib import suppress

from bigtwo_env import NotationError, View
from bigtwo_env.notation import read_cards
from bigtwo_env.notation.cards import LONGEST_TEXT
from bigtwo_env.rules.refusals import legal_action

# Markup, and the prompt's own examples, which small models repeat.
_NOISE = re.compile(r'</?\w+>|\\(?:text|math)\w*|suit\b|[*_`#>$\\]|such as "Play:.*')
_LABEL = re.compile(
    r"""(?: (?:^|[.!?:,{"'-]|\bmy|\bfinal) [ \t]*+ (?:play|answer|move|action) | \b(?-i:Play) ) ["' ]*+ [:：] \s*+
    | \bboxed(?=\{)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_SENTENCE = re.compile(r"^(?:\w+, )?(?:I(?:['’]ll| will)? (?:choose to )?)?(?:play\b|(?=pass\b))", re.IGNORECASE)
# "A pair of 3s" alone must not become the 3 of spades.
_KIND = re.compile(
    r"\b(?:(?:an? )?(?:single|pair|triple|straight flush|straight|flush|full house|quads)(?: of \w+s(?= ?[(:]))?"
    r"\b(?! of):?|the\b)",
    re.IGNORECASE,
)
_COMMENT = re.compile(r'\(|[.!](?:\s|$)|\s(?:[-–—]+|to|because|since|which)\s(?=[A-Z]?[a-z]{2}|I\b)|, ?"\w+":')


def action_in(reply: str, view: View) -> int:
    """The error says why the reply holds no legal play, in words for the model."""
    seen = view.raw
    return legal_action(seen.book, seen.positions[0], int(seen.held[0]), seen.book.mask(cards_in(reply)))


def cards_in(reply: str) -> tuple[str, ...]:
    """Those after the last label, such as "Play:". Without a label, the last line must be the only one with a play."""
    text = _NOISE.sub(" ", without_thinking(reply)).strip()
    if labels := list(_LABEL.finditer(text)):
        first, second, *_ = f"{text[labels[-1].end() :]}\n".split("\n", 2)
        if _is_play(second):
            raise NotationError("the play must stand on one line")
        return _cards(first)
    *earlier, last = map(str.strip, text.split("\n"))
    if _is_play(last) and not any(map(_is_play, earlier)):
        return _cards(last)
    raise NotationError('it has no line that starts with "Play:"' if text else "it is empty")


def without_thinking(reply: str) -> str:
    """Thinking that was never closed lasts to the end."""
    return reply.rpartition("</think>")[2].partition("<think>")[0].strip()


def _is_play(line: str) -> bool:
    with suppress(NotationError):
        _cards(line)
        return any(map(str.isalnum, line))
    return False


def _cards(line: str) -> tuple[str, ...]:
    bare = _KIND.sub(" ", _SENTENCE.sub("", " ".join(line[:LONGEST_TEXT].split())))
    with suppress(NotationError):
        return read_cards(bare)
    return read_cards(_COMMENT.split(bare)[0])
