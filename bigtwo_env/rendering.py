"""What the environments show of a deal: every hand, and the play to beat."""

import warnings
from typing import NamedTuple

import numpy as np

from bigtwo_env.game import Game
from bigtwo_env.settings import match_name

RENDER_MODES = ("ansi", "human", "rgb_array")
RENDER_FPS = 2


class Row(NamedTuple):
    """A line of the table: a seat and its hand, or the play to beat."""

    name: str
    cards: tuple[str, ...]
    note: str
    picked: tuple[str, ...] = ()
    to_move: bool = False


def read_render_mode(mode: str | None) -> str | None:
    return None if mode is None else match_name(mode, RENDER_MODES, "render_mode")


def render(mode: str | None, game: Game, picked: int = 0, forfeited: bool = False) -> str | np.ndarray | None:
    if mode is None:
        warnings.warn(f"there is nothing to render: set render_mode to one of {', '.join(RENDER_MODES)}", stacklevel=3)
        return None
    rows = [_table_row(game), *(_seat_row(game, seat, picked, forfeited) for seat in range(game.rules.players))]
    if mode == "rgb_array":
        from bigtwo_env.picture import draw

        return draw(rows, game.rules.hand_size + int(game._book.tables["spare_card"]))
    text = "\n".join(map(_line, rows))
    if mode == "ansi":
        return text
    print(text, end="\n\n")
    return None


def _table_row(game: Game) -> Row:
    view = game.view(0)
    notes = [f"{view.shown} was shown"] if view.shown else []
    name = "last play" if game.over else "to beat"
    if view.to_beat is None and not game.over:
        return Row(name, (), ", ".join(["new trick", *notes]))
    seat, play = next((seat, play) for seat, play in reversed(view.history) if play.cards)
    return Row(name, play.cards, ", ".join([f"{play.kind.replace('_', ' ')} by player_{seat}", *notes]))


def _seat_row(game: Game, seat: int, picked: int, forfeited: bool) -> Row:
    name, hand = f"player_{seat}", game.view(seat).hand
    if (scores := game.scores) is not None:
        return Row(name, hand, f"scores {scores[seat]:+}")
    if seat == game.turn and forfeited:
        return Row(name, hand, "forfeits")
    if seat == game.turn:
        return Row(name, hand, "to move", game._book.cards(picked), to_move=True)
    passed = game._positions[0]["passed"] >> seat & 1
    return Row(name, hand, "out" if not hand else "passed" if passed else "")


def _line(row: Row) -> str:
    cards = " ".join(f"[{card}]" if card in row.picked else card for card in row.cards) or "-"
    return f"{'>' if row.to_move else ' '} {row.name:<9} {cards}" + (f"  ({row.note})" if row.note else "")
