"""The errors that a user's input can cause."""

import re
import reprlib

# Control characters but the tab and the line end, marks that reverse the text, and bytes that could not be decoded.
_STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class BigTwoError(ValueError):
    """A `ValueError` for a refused call. The message names the cause, and the call has changed nothing."""

    def __str__(self) -> str:
        """Messages hold users' text, which must never steer a terminal."""
        return _STEERING.sub(lambda match: printable(match[0]), super().__str__())


class RulesError(BigTwoError):
    """A `BigTwoError`: a rule set is unknown or impossible."""


class NotationError(BigTwoError):
    """A `BigTwoError`: text cannot be read as cards."""


class IllegalPlay(BigTwoError):
    """A `BigTwoError`: the seat to move may not make this play."""

    # For a message in another language: a name for the reason, and the card that the rule asks for.
    cause = "illegal"
    card = ""


_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 80


def quoted(value: object) -> str:
    """A user's value, cut short enough for a message."""
    try:
        return _brief.repr(value)
    except ValueError:  # Python refuses to print huge integers.
        return "a huge number"


def printable(text: str, most: int = 300) -> str:
    """Outside text, cut short and without the characters that would steer a terminal."""
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text[:most])
    return shown + "..." * (len(text) > most)
