"""Says why a play is illegal."""

from bigtwo_env.compiling.jit import Struct
from bigtwo_env.engine import legal
from bigtwo_env.engine.tables import NO_PLAY, PASS
from bigtwo_env.errors import IllegalPlay
from bigtwo_env.notation import Play
from bigtwo_env.rules.playbook import Playbook


def legal_action(book: Playbook, position: Struct, hand: int, cards: int) -> int:
    """The action that plays these cards."""
    if cards & ~hand:
        raise IllegalPlay(_not_held(book, position, hand, cards))
    action = book.action(cards)
    if action == NO_PLAY:
        raise _refusal("no_play", f"{book.text(cards)} is not a play under these rules")
    if action == book.dragon and cards != hand:
        raise _refusal("no_play", f"{book.text(cards)} is not a play here: a dragon must be the whole hand")
    check_action(book, position, hand, action)
    return action


def check_action(book: Playbook, position: Struct, hand: int, action: int) -> None:
    if not 0 <= action < book.n_actions:
        raise IllegalPlay(f"there is no action {action}: actions run from 0 to {book.n_actions - 1}")
    fault, opening_card = legal.find_fault(book.tables, position, hand, action)
    if fault != legal.LEGAL:
        raise _why_not(book, position, hand, action, fault, opening_card)


def _why_not(book: Playbook, position: Struct, hand: int, action: int, fault: int, opening_card: int) -> IllegalPlay:
    play = book.play(action, hand)
    match fault:
        case legal.NOT_HELD if action == book.dragon:
            return IllegalPlay(f"seat {position['turn']} holds no dragon")
        case legal.NOT_HELD:
            return IllegalPlay(_not_held(book, position, hand, book.mask(play)))
        case legal.MUST_LEAD:
            return _refusal("must_lead", f"seat {position['turn']} leads, and may not pass")
        case legal.TOO_LOW:
            return _does_not_beat(book, position, play)
        case legal.MUST_OPEN:
            card, alone = book.text(opening_card), book.rules.opening == "single"
            cause, need = ("open_alone", f"be {card} alone") if alone else ("open_with", f"include {card}")
            return _refusal(cause, f"{play} cannot open: the first play must {need}", card)
        case _:
            card = book.cards(hand)[-1]
            cause, duty = ("no_pass", "you must play") if action == PASS else ("last_card", "your single must be")
            why = f"the next seat holds one card, so {duty} your highest card, {card}"
            return _refusal(cause, f"{play} is not allowed: {why}", card)


def _does_not_beat(book: Playbook, position: Struct, play: Play) -> IllegalPlay:
    table = book.play(int(position["to_beat"]), position["last_play"][position["owner"]])
    cause, why = "too_low", ""
    if position["to_beat"] >= book.tables["first_bomb"]:
        cause, why = "bomb", ": only a higher bomb beats a bomb"
    elif len(play.cards) != len(table.cards):
        cause = "size_or_bomb" if book.rules.bombs else "wrong_size"
    elif book.rules.same_kind and len(play.cards) == 5 and play.kind != table.kind:
        cause, why = "wrong_kind", ": under these rules, five cards answer only their own kind"
    return _refusal(cause, f"{play} ({play.kind}) does not beat {table} ({table.kind}){why}".replace("_", " "))


def _refusal(cause: str, message: str, card: str = "") -> IllegalPlay:
    refusal = IllegalPlay(message)
    refusal.cause, refusal.card = cause, card
    return refusal


def _not_held(book: Playbook, position: Struct, hand: int, cards: int) -> str:
    return f"cannot play {book.text(cards)}: seat {position['turn']} does not hold {book.text(cards & ~hand)}"
