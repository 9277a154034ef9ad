"""The ways in which the text of a history may divide into turns. Nothing here knows the rules."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from bigtwo_env.errors import NotationError
from bigtwo_env.notation.gaps import BARS, Gap, Mark, Weight, split_history
from bigtwo_env.notation.spelling import is_pass

MOST_SEPARATORS = 16
_LONGEST_TURN = 39  # In words: 13 cards, each written as "three of diamonds".

Turns = tuple[str, ...]


@dataclass(frozen=True)
class Division:
    """The gaps that end a turn."""

    cuts: frozenset[int]
    orderly: bool  # No separator inside a turn is stronger than one between turns.
    last_resort: bool = False

    def outranks(self, other: "Division") -> bool:
        if self.last_resort or other.last_resort:
            return not self.last_resort
        return self.orderly and self.cuts < other.cuts


class WrittenHistory:
    def __init__(self, text: str) -> None:
        self.words, self._gaps = split_history(text)
        self._inner = dict(enumerate(self._gaps[1:-1], 1))
        self._separators = {gap.strongest for gap in self._inner.values()}
        if len(self._separators) > MOST_SEPARATORS:
            raise NotationError(f"a history is limited to {MOST_SEPARATORS} different separators and depths")
        # In "|3D|4C|" the last bar is a frame, like the first.
        self._closing = max(self._gaps[-1].field_ends - self._gaps[0].field_ends, 0)

    def divisions(self) -> list[Division]:
        """From the fewest turns to the most. Each cuts at one separator and at all that are stronger."""
        certain = frozenset(place for place in self._inner if self._between_passes(place))
        found = {certain}
        for bars in (None, Weight.LIST - 0.5, Weight.BAR):
            strengths = {place: _strength(gap, bars) for place, gap in self._inner.items()}
            for level in {mark for mark in strengths.values() if mark.weight > Weight.SPACE}:
                found.add(certain | {place for place, mark in strengths.items() if mark >= level and mark.weight})
        fields = {place for place, gap in self._inner.items() if gap.empty_fields}
        ordered = sorted(filter(fields.issubset, found), key=lambda cuts: (len(cuts), sorted(cuts)))
        return [Division(cuts, self._is_orderly(cuts)) if cuts else self._undivided() for cuts in ordered]

    def readings(self, division: Division) -> list[list[Turns]]:
        """A division's turns, with its empty fields as passes or not: the likeliest readings first, equals together."""
        ends = [0, *sorted(division.cuts), len(self.words)]
        gaps, closing = [self._gaps[place] for place in ends[1:-1]], self._closing
        plays = [self.text(start, end) for start, end in pairwise(ends) if end]

        def filled(passes: Callable[[Gap], int], at_end: int) -> Turns:
            after = [*map(passes, gaps), at_end]
            return tuple(turn for play, n in zip(plays, after, strict=False) for turn in [play, *["pass"] * n])

        def as_passes(at_end: int) -> list[Turns]:
            return [filled(lambda gap: gap.empty_fields, at_end), filled(lambda gap: gap.empty_cells, at_end)]

        ignored = [filled(lambda _: 0, 0)]
        if closing > 1 or any(gap.empty_fields for gap in gaps):
            # Someone who writes some passes out may have doubled a comma by accident.
            return [as_passes(closing) + ignored * any(map(is_pass, self.words)), as_passes(closing - 1), ignored]
        tabs = self._gaps[-1].text.count("\t")
        if tabs or any(gap.empty_cells and not gap.ends_a_line for gap in gaps):
            return [ignored + as_passes(0) + as_passes(closing or tabs)]
        return [ignored, as_passes(0) + as_passes(closing)]

    def text(self, start: int, end: int) -> str:
        return self.words[start] + "".join(
            self._gaps[place].text + self.words[place] for place in range(start + 1, end)
        )

    def any_gap_may_end_a_turn(self) -> bool:
        """Only with one separator, or a space beside a pass. Otherwise a mistyped pair would be two singles."""
        spaces = [place for place, gap in self._inner.items() if gap.strongest.weight == Weight.SPACE]
        beside_pass = any(is_pass(self.words[place - 1]) != is_pass(self.words[place]) for place in spaces)
        has_empty_fields = self._closing > 1 or any(gap.empty_fields for gap in self._inner.values())
        return (beside_pass or len(self._separators) == 1) and not has_empty_fields

    def ends_of_turn(self, start: int) -> Iterator[int]:
        """Where a turn that starts at this word may end, if any gap may end it."""
        for end in range(start + 1, min(start + _LONGEST_TURN, len(self.words)) + 1):
            yield end
            strong = len(self._separators) > 1 and self._gaps[end].strongest >= (0, Weight.COMMA)
            if end in self._inner and (strong or self._between_passes(end)):
                return

    def _between_passes(self, place: int) -> bool:
        return is_pass(self.words[place - 1]) and is_pass(self.words[place])

    def _is_orderly(self, cuts: frozenset[int]) -> bool:
        between = [self._gaps[place].strongest[:2] for place in cuts if not self._between_passes(place)]
        inside = [gap.strongest[:2] for place, gap in self._inner.items() if place not in cuts]
        return not between or not inside or max(inside) <= min(between)

    def _undivided(self) -> Division:
        """The whole text as one turn. With no second separator to compare, the first one's custom decides."""
        if not self._inner:
            return Division(frozenset(), orderly=True)
        gap = max(self._inner.values(), key=lambda gap: gap.strongest)
        height, weight, _ = gap.strongest
        closed = self._closing > 0 and self._gaps[-1].strongest[:2] > (height, max(weight, Weight.COMMA))
        one_turn = weight == Weight.SPACE or height < -1 or closed
        nested = gap.has_bracket and height < 0
        many_turns = nested or self._closing > 1 or gap.strongest >= (0, Weight.COMMA)
        return Division(frozenset(), orderly=one_turn, last_resort=many_turns and not one_turn)


def _strength(gap: Gap, bars: float | None) -> Mark:
    """The gap's strongest mark, if bars had this weight."""
    return max(mark._replace(weight=bars) if bars and mark.sign in BARS else mark for mark in gap.marks)
