"""A match: one deal after another, with a score sheet."""

import math
from collections.abc import Sequence

from bigtwo_env.errors import BigTwoError, quoted
from bigtwo_env.game import Game
from bigtwo_env.rules import Rules, RulesLike
from bigtwo_env.rules.settlement import penalties_of
from bigtwo_env.support.validation import match_name, whole_number

TALLIES = ("scores", "penalties")


class Match:
    """Deal n is `Game(rules, seed + n - 1)`. The match ends after `deals` deals, or once a total reaches `target`.

    `tally="scores"` adds up the scores, and the highest total wins. `"penalties"` adds up each seat's own penalties,
    and the lowest wins. With `winner_leads`, each deal's winner has a free lead in the next.
    """

    game: Game  # The deal in play, or the one that has just ended. To undo, set it to an earlier copy.
    number: int  # The number of that deal, from 1.

    def __init__(
        self,
        rules: RulesLike = "standard",
        seed: int | None = None,
        *,
        deals: int | None = None,
        target: int | None = None,
        winner_leads: bool = False,
        tally: str = "scores",
    ) -> None:
        self.rules, self.seed = Rules.load(rules), None if seed is None else whole_number(seed, "seed")
        self.deals = None if deals is None else whole_number(deals, "deals", 1)
        self.target = None if target is None else whole_number(target, "target", 1)
        self.winner_leads, self.tally = winner_leads, match_name(tally, TALLIES, "tally")
        if winner_leads not in (True, False):
            raise BigTwoError(f"winner_leads must be True or False, not {quoted(winner_leads)}")
        if self.tally == "penalties" and self.rules.scoring == "places":
            raise BigTwoError("the scoring 'places' has no penalties to add up: tally the scores")
        self.restore([], Game(self.rules, seed))

    def restore(self, earlier: Sequence[Sequence[int]], game: Game) -> None:
        """Goes on in `game`, after deals that had these scores."""
        self._carried = _added([0] * self.rules.players, *map(self.points, earlier))
        self.game, self.number, self._forfeit = game, len(earlier) + 1, tuple[int, ...]()

    def __repr__(self) -> str:
        return f"<Match of {self.rules}, {'over after' if self.over else 'in'} deal {self.number}: {self.totals}>"

    @property
    def scores(self) -> tuple[int, ...] | None:
        """Of the deal `game`, once it has ended or was forfeited."""
        return self._forfeit or self.game.scores

    def points(self, scores: Sequence[int]) -> tuple[int, ...]:
        """What a deal with these scores adds to the totals."""
        return penalties_of(self.rules, scores) if self.tally == "penalties" else tuple(scores)

    @property
    def totals(self) -> tuple[int, ...]:
        """Each seat's total over the deals that have ended."""
        return _added(self._carried, self.points(scores)) if (scores := self.scores) else self._carried

    @property
    def over(self) -> bool:
        """Whether the last deal has ended. With neither `deals` nor `target`, no deal is the last."""
        if self.scores is None:
            return False
        return self.number >= (self.deals or math.inf) or max(self.totals) >= (self.target or math.inf)

    @property
    def winners(self) -> tuple[int, ...]:
        """The seats with the best total, which share the win. Empty until the match is over."""
        totals = self.totals
        best = min(totals) if self.tally == "penalties" else max(totals)
        return tuple(seat for seat, total in enumerate(totals) if total == best) if self.over else ()

    def next_deal(self) -> None:
        """Replaces `game`, which must be over, with the next deal."""
        if (scores := self.scores) is None:
            raise BigTwoError(f"deal {self.number} is not over: play it to its end first")
        if self.over:
            raise BigTwoError("the match is over, so there is no next deal")
        leader = scores.index(max(scores)) if self.winner_leads and not self._forfeit else None
        game = Game(self.rules, None if self.seed is None else self.seed + self.number, leader=leader)
        self._carried, self.game, self.number, self._forfeit = self.totals, game, self.number + 1, ()

    def forfeit(self) -> None:
        """The seat to move gives up this deal, which then has no winner."""
        self._forfeit = tuple(self.game.raw.forfeit_scores()[0].tolist())


def _added(*rows: Sequence[int]) -> tuple[int, ...]:
    return tuple(map(sum, zip(*rows, strict=True)))
