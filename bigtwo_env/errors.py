"""The errors that a user's input can cause."""

import reprlib


class BigTwoError(ValueError):
    """Something that was asked for cannot be done. The message says why."""


class RulesError(BigTwoError):
    """A rule set is unknown or impossible."""


class NotationError(BigTwoError):
    """Text does not spell cards."""


class IllegalPlay(BigTwoError):
    """The seat to move may not make this play."""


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
