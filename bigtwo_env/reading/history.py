"""The position that a typed history leads to. Where the text has several readings, the rules choose."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice, takewhile

from bigtwo_env.deals.given import read_shown
from bigtwo_env.engine.tables import NO_PLAY
from bigtwo_env.errors import BigTwoError, NotationError, printable
from bigtwo_env.files import located
from bigtwo_env.notation import Cards, as_turn
from bigtwo_env.notation.turns import Division, Turns, WrittenHistory
from bigtwo_env.reading.reconstruct import Walk, reconstruct
from bigtwo_env.rules import Rules, RulesLike
from bigtwo_env.rules.playbook import playbook
from bigtwo_env.view import View

MOST_TRIALS = 2000
_TURNS_QUOTED = 12
_HOW_TO_WRITE = "put spaces between the cards of a play and semicolons between turns, and write each pass"


def read_position(
    rules: RulesLike, hand: Cards, history: str | Sequence[Cards], shown: Cards | None = None, free_lead: bool = False
) -> View:
    """The view of the seat to move, which now holds `hand`. The opener is seat 0."""
    rules = Rules.load(rules)
    try:
        return _Judge(rules, hand, shown, free_lead).read(history)
    except BigTwoError:
        if isinstance(hand, str) and "-" in hand:
            with suppress(BigTwoError):  # The number of cards can show that "3S-7S" is not a range.
                return _Judge(rules, hand.replace("-", " "), shown, free_lead).read(history)
        raise


def written(view: View) -> str:
    """A view's history, as text that has one reading."""
    return "; ".join(str(play) for _, play in view.history)


def _ambiguous(first: list[str], second: list[str]) -> NotationError:
    alike = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))
    start = max(alike - _TURNS_QUOTED // 2, 0)
    end = start + _TURNS_QUOTED
    one, other = ("; ".join(turns[start:end]) + "; ..." * (len(turns) > end) for turns in (first, second))
    where = f"from turn {start + 1}, " * (start > 0)
    return NotationError(f"the history is ambiguous: {where}it may be '{one}' or '{other}'; {_HOW_TO_WRITE}")


class _Judge:
    """Tells which readings are legal, given the rules and the hand."""

    def __init__(self, rules: Rules, hand: Cards, shown: Cards | None, free_lead: bool) -> None:
        self._book = book = playbook(rules)
        with located("hand"):
            self._hand = book.cards(book.mask(hand))
        self._spare, self._free_lead = read_shown(book, shown), free_lead
        self._legal_view = cache(self._view_or_none)

    def read(self, history: str | Sequence[Cards]) -> View:
        views = self._read_text(WrittenHistory(history)) if isinstance(history, str) else self._read_list(history)
        if len(views) > 1:
            raise _ambiguous(*([str(play) for _, play in view.history] for view in views[:2]))
        return views[0]

    def _read_list(self, plays: Sequence[Cards]) -> list[View]:
        view = self._view(plays)
        # Splitting text that ends in a comma leaves one empty item, which is then no pass.
        if [place for place, play in enumerate(plays, 1) if as_turn(play) is not play] == [len(plays)]:
            with suppress(BigTwoError):
                return [view, self._view(plays[:-1])]
        return [view]

    def _read_text(self, history: WrittenHistory) -> list[View]:
        divisions = history.divisions()
        legal = {division: views for division in divisions if (views := self._likeliest(history.readings(division)))}
        best = [
            view for one, views in legal.items() if not any(other.outranks(one) for other in legal) for view in views
        ]
        if not best and history.any_gap_may_end_a_turn():
            best = list(islice(self._legal(self._search(history)), 2))
        return list(dict.fromkeys(best)) or [self._view_or_reason(self._nearest(history, divisions))]

    def _view(self, plays: Sequence[Cards]) -> View:
        shown, leader = self._book.text(self._spare) or None, 0 if self._free_lead else None
        return reconstruct(self._book.rules, self._hand, plays, shown=shown, leader=leader)

    def _view_or_none(self, turns: Turns) -> View | None:
        try:
            return self._view(turns)
        except BigTwoError:
            return None

    def _view_or_reason(self, turns: Turns) -> View:
        try:
            return self._view(turns)
        except BigTwoError as error:
            reading = f". The history was read as: {printable('; '.join(turns), 200)}" if turns else ""
            raise type(error)(f"{error}{reading}") from None

    def _legal(self, readings: Iterable[Turns]) -> Iterator[View]:
        return filter(None, map(self._legal_view, readings))

    def _likeliest(self, ranked: list[list[Turns]]) -> list[View]:
        return next((views for equals in ranked if (views := list(self._legal(equals)))), [])

    def _nearest(self, history: WrittenHistory, divisions: list[Division]) -> Turns:
        """With no legal reading, the one whose refusal helps most: it has the fewest turns that are not plays."""

        def faults(turns: Turns) -> int:
            return sum(self._play(turn) is None for turn in turns)

        orderly_first = sorted(divisions, key=lambda division: not division.orderly)
        return min((history.readings(division)[0][0] for division in orderly_first), key=faults)

    def _play(self, text: str) -> int | None:
        try:
            cards = self._book.mask(text)
        except NotationError:
            return None
        return None if self._book.action(cards) == NO_PLAY else cards

    def _search(self, history: WrittenHistory) -> Iterator[Turns]:
        """Every way to cut the words into turns that follow one another legally."""

        @cache
        def plays_from(start: int) -> list[tuple[int, int]]:
            spans = ((end, self._play(history.text(start, end))) for end in history.ends_of_turn(start))
            return [(end, cards) for end, cards in spans if cards is not None]

        trials: list[tuple[int, Turns, Walk]] = [(0, (), Walk(self._book, 0, self._spare, self._free_lead))]
        for _ in range(MOST_TRIALS):
            if not trials:
                return
            start, turns, walk = trials.pop()
            if start == len(history.words):
                yield turns
            for end, cards in plays_from(start):
                with suppress(BigTwoError):
                    trials.append((end, (*turns, self._book.text(cards) or "pass"), walk.after(cards)))
        raise NotationError(f"the history has too many readings to try: {_HOW_TO_WRITE}")
