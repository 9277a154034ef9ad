"""The ways in which sites write passes."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import partial

from bigtwo_env.deals.listing import history_of
from bigtwo_env.errors import BigTwoError, IllegalPlay
from bigtwo_env.game import Game
from bigtwo_env.notation import Cards, Play, as_turn, read_cards
from bigtwo_env.reading.partly_known import PartlyKnownGame
from bigtwo_env.reading.replies import Replies
from bigtwo_env.support.validation import whole_number
from bigtwo_env.view import View


class Convention(Enum):
    """Each value says what such a log does."""

    EVERY_TURN = "writes every turn"
    EVERY_SEAT = "writes a pass for each seat that is out of the trick"
    NO_FORCED_PASSES = "leaves forced passes out"


@dataclass
class Reading:
    """A log played under one convention, as far as it goes."""

    dealt: Game
    game: Game
    convention: Convention
    numbers: list[int | None] = field(default_factory=list)  # For each turn, its place in the log, from 1.
    entries_read: int = 0
    names: tuple[str | None, ...] = ()  # Of a record: one for each seat.
    replies: dict[int, Replies] = field(default_factory=dict)  # Of a record: a language model's, by turn.

    @property
    def known(self) -> Sequence[int]:
        """The seats whose hands are known."""
        return self.game.known if isinstance(self.game, PartlyKnownGame) else range(self.game.rules.players)

    @property
    def history(self) -> tuple[tuple[int, Play], ...]:
        return history_of(self.game.raw.book, self.game.raw.positions[0])

    def filled(self) -> Game:
        """The game, with guesses in place of any unknown cards. No known seat's view depends on them."""
        return self.game.filled() if isinstance(self.game, PartlyKnownGame) else self.game

    def take(self, play: Cards, number: int | None) -> None:
        if not self.game.over or read_cards(play):  # Some sites log the passes on the winning play.
            self.game.play(play)
            self.numbers.append(number)

    def turns(self) -> Iterator[tuple[int | None, View, Play]]:
        """For each turn of a known seat: its place in the log, what the seat knew, and its play."""
        game = self.dealt.copy()
        for number, (seat, play) in zip(self.numbers, self.history, strict=True):
            if seat in self.known:
                yield number, game.view(seat), play
            game.play(play)

    def view_before(self, number: int | None) -> View:
        """Of the seat that took the turn at this place in the log. With none, of the seat that is to move now."""
        if number is not None:
            if whole_number(number, "turn", 1, self.entries_read + (not self.game.over)) in self.numbers:
                game = self.dealt.copy()
                for _, play in self.history[: self.numbers.index(number)]:
                    game.play(play)
                return game.view(game.turn or 0)
            if number <= self.entries_read:
                raise BigTwoError(f"turn {number} is the pass of a seat that was out of the trick")
        if self.game.turn is None:
            raise BigTwoError(f"the deal is over, so give a turn from 1 to {self.entries_read}")
        return self.game.view(self.game.turn)


def read_log(starts: Sequence[Game], plays: Sequence[Cards], check_end: Callable[[Reading], None]) -> Reading:
    """By the first convention that fits all of it. If none does, the reading that gets furthest names the fault.

    `starts` differ in the seat that opens, where the record does not tell it.
    """
    failures: list[tuple[Reading, BigTwoError]] = []
    for convention, reader in _READERS:
        fitting = []
        for dealt in starts:
            try:
                reader(reading := Reading(dealt, dealt.copy(), convention), plays)
                check_end(reading)
                fitting.append(reading)
            except BigTwoError as error:
                failures.append((reading, error))
        if len(fitting) > 1:
            openers = " or ".join(f"seat {reading.dealt.turn}" for reading in fitting)
            raise BigTwoError(f"the record is ambiguous: {openers} may have opened; give that seat as 'leader'")
        if fitting:
            return fitting[0]
    reading, fault = max(failures, key=lambda failure: failure[0].entries_read)
    where = f"turn {reading.entries_read + 1}: " * (reading.entries_read < len(plays))
    how = f" (in a log that {reading.convention.value})" * (reading.convention is not Convention.EVERY_TURN)
    raise type(fault)(f"{where}{fault}{how}") from None


def _every_turn(reading: Reading, plays: Sequence[Cards]) -> None:
    for number, play in enumerate(plays, 1):
        reading.take(as_turn(play), number)
        reading.entries_read = number


def _every_seat(reading: Reading, plays: Sequence[Cards], even_if_gone_out: bool) -> None:
    game, seat = reading.game, reading.game.turn or 0
    for number, play in enumerate(map(as_turn, plays), 1):
        if seat == game.turn or game.over:
            reading.take(play, number)
        elif read_cards(play):
            raise IllegalPlay(f"seat {seat} is out of the trick, so it must pass")
        reading.entries_read, counts = number, game.raw.positions[0]["counts"][: game.rules.players]
        later = [(seat + steps) % len(counts) for steps in range(1, len(counts) + 1)]
        seat = next(other for other in later if even_if_gone_out or counts[other])


def _no_forced_passes(reading: Reading, plays: Sequence[Cards]) -> None:
    for number, play in enumerate(plays, 1):
        reading.take(as_turn(play), number)
        reading.entries_read = number
        while len(legal := reading.game.legal_plays()) == 1 and not legal[0].cards:
            reading.take(legal[0], None)


_READERS: list[tuple[Convention, Callable[[Reading, Sequence[Cards]], None]]] = [
    (Convention.EVERY_TURN, _every_turn),
    (Convention.EVERY_SEAT, partial(_every_seat, even_if_gone_out=False)),
    (Convention.EVERY_SEAT, partial(_every_seat, even_if_gone_out=True)),
    (Convention.NO_FORCED_PASSES, _no_forced_passes),
]


def conventions_found(counts: Counter[Convention]) -> list[str]:
    """A sentence for each but our own."""
    others = [convention for convention in counts if convention is not Convention.EVERY_TURN]
    return [f"{counts[one]:,} of {counts.total():,} deals were read as a log that {one.value}" for one in others]
