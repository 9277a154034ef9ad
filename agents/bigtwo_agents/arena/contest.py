"""The terms on which agents are measured, and the pairings that follow from them."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from bigtwo_agents.agent import Agent
from bigtwo_agents.aliases import NEWEST
from bigtwo_agents.arena.duplicates import Pairing
from bigtwo_agents.external.programs import TIMEOUT, Limits, read_seconds
from bigtwo_agents.jobs.notices import notice
from bigtwo_agents.statistics.results import finite
from bigtwo_env import Rules, __version__
from bigtwo_env.deals.arrays import Deals
from bigtwo_env.rules import RulesLike
from bigtwo_env.support.seeds import LARGEST_SECRET, Purpose
from bigtwo_env.support.validation import whole_number

DEALS, MOST_DEALS = 1000, 10_000_000
STARTUP_TIMEOUT = 30.0
_GUESSABLE = 10**12


class Entrant(NamedTuple):
    agent: Agent
    origin: dict[str, Any]


@dataclass(frozen=True)
class Contest:
    rules: Rules
    deals: int
    seed: int
    fresh: bool
    sealed: bool
    limits: Limits
    purpose: Purpose
    by_default: bool  # Whether `sealed` followed from the entrants. The caller's own objects are then trusted.
    given: Deals | None = None  # In place of the seed's deals.
    review: bool = False  # Whether choices are judged.
    deals_given: bool = True  # Or left to the default, which a language model must not play.

    @classmethod
    def of(
        cls,
        rules: RulesLike = "standard",
        deals: int | None = None,
        seed: int | None = None,
        fresh: bool = False,
        sealed: bool = False,
        timeout: float = TIMEOUT,
        startup_timeout: float = STARTUP_TIMEOUT,
        purpose: Purpose = Purpose.EVALUATION_DEALS,
        by_default: bool = False,
        review: bool = False,
    ) -> "Contest":
        """Without a seed, an open contest takes 0 and a sealed one a secret. A sealed one has fresh deals."""
        rules, number = Rules.load(rules), DEALS if deals is None else whole_number(deals, "deals", 1, MOST_DEALS)
        limits = Limits(read_seconds(timeout, "timeout"), read_seconds(startup_timeout, "the start-up timeout"))
        if seed is None:
            seed = secrets.randbelow(LARGEST_SECRET) if sealed else 0
        elif whole_number(seed, "seed") < _GUESSABLE and sealed:
            notice(f"an entrant could guess the seed {seed}, and then know every deal; leave it out for a secret one")
        terms = rules, number, int(seed), bool(fresh or sealed), bool(sealed), limits, purpose, by_default
        return cls(*terms, review=bool(review), deals_given=deals is not None)

    def pairing(self, lineup: Sequence[Entrant], number: int = 0) -> Pairing:
        setup: dict[str, Any] = {"version": __version__, "lineup": [entrant.origin for entrant in lineup]}
        setup |= {"match": number} if self.fresh else {}
        setup |= {"judge": NEWEST["ppo"]} if self.review else {}
        setup |= ({} if self.given is None else {"hands": _digest(self.given)}) | self.time_limits()
        terms = self.rules, self.deals, self.seed, self.purpose, self.fresh, self.sealed
        return Pairing([entrant.agent for entrant in lineup], *terms, number, setup, self.given, self.review)

    def table_of(self, agent: Entrant, against: Entrant, number: int = 0) -> Pairing:
        return self.pairing([agent, *[against] * (self.rules.players - 1)], number)

    def time_limits(self) -> dict[str, float | None]:
        """As JSON holds them. Only in a sealed contest can they change a result."""
        limits = {"timeout": finite(self.limits.move), "startup_timeout": finite(self.limits.start_up)}
        return limits if self.sealed else {}


def _digest(deals: Deals) -> str:
    stored = deals.as_plays()
    return hashlib.sha256(str([stored[part].tolist() for part in ("hands", "shown", "leaders")]).encode()).hexdigest()
