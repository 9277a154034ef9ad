"""What the environments and Jupyter show of a deal: the hands, and the play to beat."""

import warnings
from typing import NamedTuple

import numpy as np

from bigtwo_env.game import Game
from bigtwo_env.markup import cards_html, table_html
from bigtwo_env.settings import match_name
from bigtwo_env.view import View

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
    rows = _rows(game, picked, forfeited)
    if mode == "rgb_array":
        from bigtwo_env.picture import draw

        return draw(rows, game.rules.hand_size + int(game._book.tables["spare_card"]))
    text = "\n".join(map(_line, rows))
    if mode == "ansi":
        return text
    print(text, end="\n\n")
    return None


def game_html(game: Game) -> str:
    return table_html((row.name, cards_html(row.cards), row.note) for row in _rows(game))


def view_html(view: View) -> str:
    table = _table_row(view)
    rows = [(table.name, cards_html(table.cards), table.note)]
    for seat, held in enumerate(view.counts):
        cards = cards_html(view.hand) if seat == view.seat else f"holds {held}"
        rows.append((f"player_{seat}", cards, _standing(view, seat)))
    return table_html(rows)


def _rows(game: Game, picked: int = 0, forfeited: bool = False) -> list[Row]:
    return [_table_row(game.view(0)), *(_seat_row(game, seat, picked, forfeited) for seat in range(game.rules.players))]


def _table_row(view: View) -> Row:
    notes = [f"{view.shown} was shown"] if view.shown else []
    name = "last play" if view.turn is None else "to beat"
    if view.to_beat is None and view.turn is not None:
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
    return Row(name, hand, _standing(game.view(seat), seat))


def _standing(view: View, seat: int) -> str:
    if seat == view.turn:
        return "to move"
    return "out" if not view.counts[seat] else "passed" if view._position["passed"] >> seat & 1 else ""


def _line(row: Row) -> str:
    cards = " ".join(f"[{card}]" if card in row.picked else card for card in row.cards) or "-"
    return f"{'>' if row.to_move else ' '} {row.name:<9} {cards}" + (f"  ({row.note})" if row.note else "")
