"""Says why a play is illegal."""

from bigtwo_env.compiling.jit import Struct
from bigtwo_env.engine import legal
from bigtwo_env.engine.tables import NO_PLAY, PASS
from bigtwo_env.errors import IllegalPlay
from bigtwo_env.rules.playbook import Playbook


def legal_action(book: Playbook, position: Struct, hand: int, cards: int) -> int:
    """The action that plays these cards."""
    if cards & ~hand:
        raise IllegalPlay(_not_held(book, position, hand, cards))
    action = book.action(cards)
    if action == NO_PLAY:
        raise IllegalPlay(f"{book.text(cards)} is no play under these rules")
    if action == book.dragon and cards != hand:
        raise IllegalPlay(f"{book.text(cards)} is no play here: a dragon must be the whole hand")
    check_action(book, position, hand, action)
    return action


def check_action(book: Playbook, position: Struct, hand: int, action: int) -> None:
    if not 0 <= action < book.n_actions:
        raise IllegalPlay(f"there is no action {action}: actions run from 0 to {book.n_actions - 1}")
    fault, opening_card = legal.find_fault(book.tables, position, hand, action)
    if fault != legal.LEGAL:
        raise IllegalPlay(_reason(book, position, hand, action, fault, opening_card))


def _reason(book: Playbook, position: Struct, hand: int, action: int, fault: int, opening_card: int) -> str:
    play = book.play(action, hand)
    match fault:
        case legal.NOT_HELD if action == book.dragon:
            return f"seat {position['turn']} holds no dragon"
        case legal.NOT_HELD:
            return _not_held(book, position, hand, book.mask(play))
        case legal.MUST_LEAD:
            return f"seat {position['turn']} leads, and may not pass"
        case legal.TOO_LOW:
            table = book.play(int(position["to_beat"]), position["last_play"][position["owner"]])
            return f"{play} ({play.kind}) does not beat {table} ({table.kind})".replace("_", " ")
        case legal.MUST_OPEN:
            need = "be {} alone" if book.rules.opening == "single" else "include {}"
            return f"{play} cannot open: the first play must {need.format(book.text(opening_card))}"
        case _:
            duty = "you must play your highest card" if action == PASS else "your only single is your highest"
            return f"{play} is not allowed: the next seat holds one card, so {duty}, {book.cards(hand)[-1]}"


def _not_held(book: Playbook, position: Struct, hand: int, cards: int) -> str:
    return f"cannot play {book.text(cards)}: seat {position['turn']} does not hold {book.text(cards & ~hand)}"
