"""What a review finds: for each choice, for each deal, and for each player."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import numpy as np

from bigtwo_agents.coaching.judge import Grade
from bigtwo_agents.coaching.reasons import Reason
from bigtwo_agents.statistics.intervals import half_width
from bigtwo_agents.statistics.results import finite
from bigtwo_env import Play
from bigtwo_env.reading.logs import Convention, conventions_found

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Choice:
    """A turn with more than one legal play, and its judgement."""

    line: int  # The line on which its deal starts, or the record's number in a list. Both count from 1.
    deal: int  # The deal's number among those reviewed, from 1.
    turn: int  # Its place in the record's `plays`, from 1.
    seat: int  # The seat that chose.
    player: str  # That seat's name in the record, or else "seat N".
    play: Play  # The play that was made.
    best: Play  # The best play that was found.
    loss: float  # How many more points the best play expects.
    ci95: float  # The half-width of the 95% interval of `loss`.
    grade: Grade  # "good", "unclear", "mistake" or "blunder".
    expected: float  # The score that the seat could expect after its play.
    agrees: bool  # Whether the judging policy would make the same play without a search.
    reasons: tuple[Reason, ...]  # Text that speaks against the play that was made, or for it if it is the best.
    best_reasons: tuple[Reason, ...]  # The same differences, as they speak for the best play.
    file: str | None = None  # The file of its deal, if several were reviewed.

    def summary(self) -> dict[str, Any]:
        """As JSON holds it."""
        reasons = {"reasons": list(map(str, self.reasons)), "best_reasons": list(map(str, self.best_reasons))}
        return vars(self) | {"play": str(self.play), "best": str(self.best)} | reasons


class ReviewedSeat(NamedTuple):
    """One seat of one deal. An unfinished deal has no score."""

    player: str
    choices: list[Choice]
    score: int | None
    luck: float
    dealt: frozenset[int]  # All the hands of its deal, in whichever seats.


class ReviewedDeal(NamedTuple):
    convention: Convention
    seats: list[ReviewedSeat]


class Review:
    """What a review found."""

    def __init__(self, deals: Sequence[ReviewedDeal]) -> None:
        by_player = defaultdict(list)
        for seat in (seat for deal in deals for seat in deal.seats):
            by_player[seat.player].append(seat)
        choices = (choice for deal in deals for seat in deal.seats for choice in seat.choices)
        in_order = sorted(choices, key=lambda choice: (choice.deal, choice.turn))
        ranked = sorted(map(_summed_up, by_player.values()), key=lambda player: player["loss"])
        self.choices: list[Choice] = in_order  # In the order of play.
        self.players: list[dict[str, Any]] = ranked  # A summary of each player, from the one that lost least.
        self.notes = conventions_found(Counter(deal.convention for deal in deals))

    def __repr__(self) -> str:
        return f"<Review of {len(self.choices):,} choices, with {len(self.mistakes):,} mistakes>"

    @property
    def mistakes(self) -> list[Choice]:
        """The mistakes and the blunders, the biggest first."""
        mistakes = (choice for choice in self.choices if choice.grade in ("mistake", "blunder"))
        return sorted(mistakes, key=lambda choice: -choice.loss)

    def to_frame(self) -> "DataFrame":
        """A row for each choice."""
        from pandas import DataFrame

        return DataFrame([choice.summary() for choice in self.choices], columns=list(Choice.__annotations__))


def _summed_up(seats: Sequence[ReviewedSeat]) -> dict[str, Any]:
    choices = [choice for seat in seats for choice in seat.choices]
    losses = np.array([sum(choice.loss for choice in seat.choices) for seat in seats])
    finished, grades = [seat for seat in seats if seat.score is not None], [choice.grade for choice in choices]
    return {
        "player": seats[0].player,
        "deals": len(seats),
        "choices": len(choices),
        "loss": float(losses.mean()),
        "ci95": finite(_half_width_by_deal(losses, seats)),
        "agreement": _mean([choice.agrees for choice in choices]),
        "grades": {grade: grades.count(grade) for grade in get_args(Grade)},
        "score": _mean([seat.score for seat in finished]),
        "luck": _mean([seat.luck for seat in finished]),
    }


def _half_width_by_deal(losses: np.ndarray, seats: Sequence[ReviewedSeat]) -> float:
    """Hands of one deal are not independent, least of all if it was played again with the seats moved."""
    errors: dict[frozenset[int], float] = defaultdict(float)
    for seat, error in zip(seats, losses - losses.mean(), strict=True):
        errors[seat.dealt] += error
    return half_width(np.array(list(errors.values())) * len(errors) / len(seats))


def _mean(values: Sequence[Any]) -> float | None:
    return sum(values) / len(values) if values else None
