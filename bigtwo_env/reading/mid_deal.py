"""A position in the middle of a deal, from what lies on the table and without its history."""

from collections.abc import Sequence

import numpy as np

from bigtwo_env.compiling.jit import Struct
from bigtwo_env.engine.position import MID_DEAL, POSITION
from bigtwo_env.engine.tables import NO_PLAY
from bigtwo_env.errors import BigTwoError, IllegalPlay, quoted
from bigtwo_env.files import located
from bigtwo_env.notation import Cards, as_turn
from bigtwo_env.rules import Rules, RulesLike
from bigtwo_env.rules.playbook import Playbook, playbook
from bigtwo_env.support.validation import whole_number
from bigtwo_env.view import View


def mid_deal_position(
    rules: RulesLike, hand: Cards, counts: Sequence[int], to_beat: Cards = "", passes: int = 0, seen: Cards = ""
) -> View:
    """The view of seat 0, which is to move. `counts` are the others', in playing order.

    `passes` seats have passed since `to_beat` was played. `seen` is any of the cards that were played before.
    """
    book, (position,) = playbook(Rules.load(rules)), (positions := np.zeros(1, POSITION))
    held, table, gone = (_read(book, *part) for part in (("hand", hand), ("to_beat", to_beat), ("seen", seen)))
    if twice := held & (table | gone):
        raise BigTwoError(f"{book.text(twice)} was played, but it is still in the hand")
    position["counts"][: book.rules.players] = _read_counts(book, held, counts, table | gone)
    # Who played the cards that were seen is unknown. Under the seat's own name, they tell nothing false of the others.
    position["free_lead"], position["played"][0] = MID_DEAL, gone & ~table
    if table:
        _lay(book, position, table, passes)
    elif passes:
        raise BigTwoError("passes can be given only together with a play to beat")
    return View(book, positions, 0, 0, held)


def _read(book: Playbook, what: str, cards: Cards) -> int:
    with located(what):
        return book.mask(as_turn(cards))


def _read_counts(book: Playbook, held: int, counts: Sequence[int], played: int) -> list[int]:
    rules, most = book.rules, book.rules.hand_size + int(book.tables["spare_card"])
    if not isinstance(counts, list | tuple | np.ndarray) or len(counts) != rules.players - 1:
        needed = f"the number of cards of each of the {rules.players - 1} other seats, in playing order"
        raise BigTwoError(f"counts must give {needed}, not {quoted(counts)}")
    own = whole_number(held.bit_count(), "the number of cards in the hand", 1, most)
    others = [whole_number(count, "a count", int(rules.scoring != "places"), most) for count in counts]
    if not any(others):
        raise BigTwoError("the deal is already over")
    if sum(others) > (left := 52 - own - played.bit_count()):
        raise BigTwoError(f"the other seats cannot hold {sum(others)} cards: only {left} are unseen")
    return [own, *others]


def _lay(book: Playbook, position: Struct, cards: int, passes: int) -> None:
    if (action := book.action(cards)) == NO_PLAY:
        raise IllegalPlay(f"to_beat: {book.text(cards)} is not a play under these rules")
    players = book.rules.players
    owner = players - 1 - whole_number(passes, "passes", 0, players - 2)
    position["to_beat"], position["owner"], position["passed"] = action, owner, (1 << players) - (2 << owner)
    position["played"][owner] = position["last_play"][owner] = cards
