"""Deals whose hands or leader the user chooses."""

from collections.abc import Sequence

import numpy as np

from bigtwo_env.deals.arrays import Deals
from bigtwo_env.engine.position import NOBODY, SEATS
from bigtwo_env.errors import BigTwoError, quoted
from bigtwo_env.files import located
from bigtwo_env.notation import Cards
from bigtwo_env.rules.playbook import Playbook
from bigtwo_env.support.validation import whole_number

Hands = Sequence[Cards | None]  # A record may have None for a hand, but a game needs them all.
Leaders = int | Sequence[int | None] | np.ndarray | None  # One for all rows, or one for each.


def given_deals(book: Playbook, deals: Sequence[Hands], shown: Sequence[Cards | None], leaders: np.ndarray) -> Deals:
    spares = np.array([read_shown(book, card) for card in shown], np.int64)
    hands = np.array([read_hands(book, deal, spare) for deal, spare in zip(deals, spares.tolist(), strict=True)])
    if not hands[:, : book.rules.players].all():
        raise BigTwoError("a deal cannot be played unless every hand is known")
    begun = Deals.begun(book, hands, spares, leaders)
    for held, opener, spare in zip(hands, begun.positions["opener"], spares, strict=True):
        if spare & ~held[opener]:
            raise BigTwoError(f"the shown card {book.text(spare)} must be in the hand of the leader, seat {opener}")
        if (longest := int(np.bitwise_count(held).argmax())) != opener and _has_spare(book, held[longest]):
            raise BigTwoError(f"seat {longest} holds a spare card, which goes to the leader, seat {opener}")
    return begun


def read_leader(book: Playbook, leader: object) -> int:
    return NOBODY if leader is None else whole_number(leader, "leader", 0, book.rules.players - 1)


def read_leaders(book: Playbook, leaders: Leaders, size: int) -> np.ndarray:
    listed = leaders.tolist() if isinstance(leaders, np.ndarray) else leaders
    if not isinstance(listed, list | tuple | range):
        return np.full(size, read_leader(book, listed), np.int64)
    if len(listed) != size:
        raise BigTwoError(f"a list of leaders needs one for each of the {size} rows, not {len(listed)}")
    return np.array([read_leader(book, leader) for leader in listed], np.int64)


def _has_spare(book: Playbook, hand: int) -> bool:
    return int(hand).bit_count() > book.rules.hand_size


def read_shown(book: Playbook, shown: Cards | None) -> int:
    if shown is None:
        return 0
    if not book.tables["spare_card"]:
        raise BigTwoError("these rules have no spare card to show")
    if (spare := book.mask(shown)).bit_count() != 1:
        raise BigTwoError(f"shown must be one card, not {quoted(shown)}")
    return spare


def read_hands(book: Playbook, hands: Hands, spare: int) -> list[int]:
    players, most = book.rules.players, book.rules.hand_size
    if not isinstance(hands, list | tuple) or len(hands) != players:
        raise BigTwoError(f"hands must be a list of {players} hands, not {quoted(hands)}")
    masks: list[int] = []
    for seat, hand in enumerate(hands):
        if hand is None:
            masks.append(0)
            continue
        with located(f"hand of seat {seat}"):
            mask = book.mask(hand)
        if twice := mask & sum(masks):
            raise BigTwoError(f"two hands hold {book.text(twice)}")
        # A record need not say which card was the spare one.
        unnamed_spare = bool(book.tables["spare_card"]) and not spare and not any(_has_spare(book, m) for m in masks)
        if not mask or (mask & ~spare).bit_count() > most + unnamed_spare:
            raise BigTwoError(f"seat {seat} holds {mask.bit_count()} cards, but these rules deal 1 to {most}")
        masks.append(mask)
    return masks + [0] * (SEATS - players)
