"""A deal of which some hands are not known."""

from collections.abc import Sequence

import numpy as np

from bigtwo_env.deals.arrays import Deals
from bigtwo_env.deals.given import read_hands, read_shown
from bigtwo_env.engine.bits import DECK
from bigtwo_env.errors import BigTwoError, IllegalPlay
from bigtwo_env.game import Game, Record
from bigtwo_env.notation import Cards
from bigtwo_env.reading.reconstruct import check_first_play, full_deal, possible_deal, take_unseen
from bigtwo_env.rules import Rules
from bigtwo_env.rules.playbook import playbook
from bigtwo_env.rules.settlement import penalties_of, scores_of
from bigtwo_env.view import View


class PartlyKnownGame(Game):
    """An unknown hand is a full one, and may play any card that nobody has seen. In `raw` it is empty."""

    def __init__(self, rules: Rules, hands: Sequence[Cards | None], shown: Cards | None, opener: int, free: bool):
        book = playbook(rules)
        spare = read_shown(book, shown)
        self._hold(Deals.begun(book, np.array([read_hands(book, hands, spare)]), np.array([spare]), np.array([opener])))
        self.known = tuple(seat for seat, hand in enumerate(hands) if hand is not None)
        self._unknown = [seat for seat, hand in enumerate(hands) if hand is None]
        self._positions["counts"][0, self._unknown] = np.take(full_deal(book, opener), self._unknown)
        self._positions["free_lead"] = free
        self._stated: tuple[int, ...] | None = None
        if any(bool(self._hands[0, seat] & spare) != (spare and seat == opener) for seat in self.known):
            raise BigTwoError(f"the shown card {book.text(spare)} must be in the hand of the leader, seat {opener}")

    def _repr_html_(self) -> str:
        return self.view(self.known[0])._repr_html_()

    def view(self, seat: int) -> View:
        if (view := super().view(seat)).seat not in self.known:
            raise BigTwoError(f"the hand of seat {seat} is not known")
        return view

    def play(self, play: Cards) -> None:
        cards, position = self._book.mask(play), self._positions[0]
        with self.lock:
            seen = int(np.bitwise_or.reduce(self._hands[0] | position["played"]))
            if not position["turns"] and not position["free_lead"]:
                check_first_play(self._book, DECK if position["counts"].sum() == 52 else seen | cards, cards)
            if (seat := self.turn) is None or seat in self.known:
                return super().play(play)
            barred = seen | position["cannot_hold"][seat] | position["shown"] * (seat != position["opener"])
            if cards & barred:
                raise IllegalPlay(f"seat {seat} cannot hold {self._book.text(cards & barred)}")
            take_unseen(self.raw, cards, cards)
            self._hands[0, seat] = 0

    def copy(self) -> "PartlyKnownGame":
        twin = PartlyKnownGame.__new__(PartlyKnownGame)
        twin.__setstate__(self.__getstate__())
        return twin

    __copy__ = copy

    def filled(self) -> Game:
        """With guesses at the unknown cards, which fit all that is known."""
        public = self.raw.copy().positions
        public["played"] |= self._hands  # So that none of them is dealt again.
        public["counts"][0, self.known] = 0
        guesses = possible_deal(View(self._book, public, 0, self.known[0], 0)).hands
        return Game.from_raw(Deals(self._book, self._positions, self._hands | guesses))

    @property
    def scores(self) -> tuple[int, ...] | None:
        """Where the unknown cards could double a penalty, only the record can tell them."""
        if self.over and not self._doubtful():
            return self.filled().scores
        return self._stated

    def believe(self, scores: tuple[int, ...]) -> None:
        """Takes these scores for true, if the known hands and the others' counts allow them."""
        if not (self.over and self._doubtful() and len(scores) == self.rules.players):
            return
        stated, owed = penalties_of(self.rules, scores), list(penalties_of(self.rules, self.filled().scores or ()))
        for seat in self._doubtful():
            undoubled = int(self._book.tables["penalties"][self._positions[0]["counts"][seat]])
            owed[seat] = undoubled << max((stated[seat] // undoubled).bit_length() - 1, 0)
        self._stated = scores if scores_of(self.rules, owed) == scores else None

    def _doubtful(self) -> list[int]:
        doubles = self.rules.twos_double or self.rules.scoring in ("mainland", "taiwan")
        return [seat for seat in self._unknown if doubles and self._positions[0]["counts"][seat]]

    def record(self) -> Record:
        record, scores = self.filled().record(), self.scores
        hands = [hand if seat in self.known else None for seat, hand in enumerate(record["hands"])]
        return record | {"hands": hands, "scores": None if scores is None else list(scores)}
