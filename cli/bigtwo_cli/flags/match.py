"""The terms of a person's match, in the terminal or in the browser."""

from collections.abc import Sequence
from dataclasses import dataclass

from bigtwo_env.support.validation import whole_number


@dataclass(frozen=True)
class Terms:
    """How one deal follows another, and when the match ends."""

    winner_leads: bool
    deals: int | None
    target: int | None

    def __post_init__(self) -> None:
        for flag, limit in (("--deals", self.deals), ("--target", self.target)):
            if limit is not None:
                whole_number(limit, flag, 1)

    def next_leader(self, scores: Sequence[int]) -> int | None:
        return scores.index(max(scores)) if self.winner_leads else None

    def are_met(self, deals: int, totals: Sequence[int]) -> bool:
        return (self.deals is not None and deals >= self.deals) or (
            self.target is not None and max(totals) >= self.target
        )
