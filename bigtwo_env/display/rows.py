"""What is shown of a deal: a row for the play to beat, and one for each seat."""

from typing import NamedTuple

from bigtwo_env.compiling.jit import Struct
from bigtwo_env.deals.arrays import Deals, Seen
from bigtwo_env.deals.listing import history_of
from bigtwo_env.engine.position import NOBODY
from bigtwo_env.engine.tables import PASS
from bigtwo_env.notation.markup import cards_html, table_html
from bigtwo_env.rules.playbook import Playbook


class Row(NamedTuple):
    """A line of the table: a seat and its hand, or the play to beat."""

    name: str
    cards: tuple[str, ...]
    note: str
    picked: tuple[str, ...] = ()
    to_move: bool = False


def game_rows(deal: Deals, picked: int = 0, forfeited: bool = False) -> list[Row]:
    seats = (_seat_row(deal, seat, picked, forfeited) for seat in range(deal.rules.players))
    return [_table_row(deal.book, deal.positions[0]), *seats]


def game_html(deal: Deals) -> str:
    return table_html((row.name, cards_html(row.cards), row.note) for row in game_rows(deal))


def view_html(seen: Seen) -> str:
    book, position = seen.book, seen.positions[0]
    table = _table_row(book, position)
    rows = [(table.name, cards_html(table.cards), table.note)]
    for seat in range(book.rules.players):
        cards = cards_html(book.cards(seen.held[0])) if seat == seen.seats[0] else f"holds {position['counts'][seat]}"
        rows.append((f"player_{seat}", cards, _standing(position, seat)))
    return table_html(rows)


def _table_row(book: Playbook, position: Struct) -> Row:
    notes = [f"{book.text(position['shown'])} was shown"] if position["shown"] else []
    if position["free_lead"] and not position["turns"]:
        notes.insert(0, "free lead")
    over = position["turn"] == NOBODY
    name = "last play" if over else "to beat"
    if position["to_beat"] == PASS and not over:
        return Row(name, (), ", ".join(["new trick", *notes]))
    seat, play = next((seat, play) for seat, play in reversed(history_of(book, position)) if play.cards)
    return Row(name, play.cards, ", ".join([f"{play.kind.replace('_', ' ')} by player_{seat}", *notes]))


def _seat_row(deal: Deals, seat: int, picked: int, forfeited: bool) -> Row:
    name, hand, position = f"player_{seat}", deal.book.cards(deal.hands[0, seat]), deal.positions[0]
    if (scores := deal.scores(0)) is not None:
        return Row(name, hand, f"scores {scores[seat]:+}")
    if seat == position["turn"] and forfeited:
        return Row(name, hand, "forfeits")
    return Row(name, hand, _standing(position, seat), deal.book.cards(picked), to_move=seat == position["turn"])


def _standing(position: Struct, seat: int) -> str:
    if seat == position["turn"]:
        return "to move"
    return "out" if not position["counts"][seat] else "passed" if (position["passed"] >> seat) & 1 else ""
