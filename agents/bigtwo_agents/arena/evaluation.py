"""Measures agents on duplicate deals.

`evaluate` is for published figures. `evaluate_on(purpose, ...)` does the same on another stream of deals, so that
watching a run or tuning an agent never touches the deals of the final evaluation.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from bigtwo_agents.arena.contest import STARTUP_TIMEOUT, Contest
from bigtwo_agents.arena.entrants import Entry, entered
from bigtwo_agents.arena.tally import Tally, play
from bigtwo_agents.errors import AgentError
from bigtwo_agents.external.programs import TIMEOUT
from bigtwo_agents.loading import Opponents, Spec
from bigtwo_agents.statistics.intervals import half_width
from bigtwo_agents.statistics.results import Result
from bigtwo_env import BigTwoError, Rules
from bigtwo_env.files import PathLike
from bigtwo_env.rules import RulesLike
from bigtwo_env.support.seeds import Purpose
from bigtwo_env.support.threads import read_workers


@dataclass(frozen=True)
class Comparison:
    """Two agents' results on the same deals."""

    mean: float  # How many more points per game the first agent scores.
    ci95: float  # The half-width of its 95% interval, from the differences deal by deal.
    first: Result  # The first agent's result.
    second: Result  # The second agent's result.


def evaluate(
    agent: Spec,
    against: Opponents = "smart",
    rules: RulesLike = "standard",
    deals: int | None = None,
    seed: int | None = None,
    *,
    workers: int | None = None,
    fresh: bool = False,
    sealed: bool = False,
    timeout: float = TIMEOUT,
    startup_timeout: float = STARTUP_TIMEOUT,
    record: PathLike | None = None,
    review: bool = False,
) -> Result:
    """Plays each deal once from each seat, or with `fresh` from one seat alone, which changes from deal to deal.

    `against` holds every other seat, or lists them in playing order. The seed is 0 by default, but secret if `sealed`.
    `deals` is 1,000 by default, but a language model needs it given. `record` is a new file for every game, and
    `review` has the agent's choices judged.
    """
    contest = Contest.of(rules, deals, seed, fresh, sealed, timeout, startup_timeout, review=review)
    return _played([agent, *_others(against, contest)], 1, contest, read_workers(workers), record).result()


def evaluate_on(
    purpose: Purpose,
    agent: Spec,
    against: Opponents,
    rules: RulesLike,
    deals: int,
    seed: int = 0,
    workers: int | None = None,
) -> Result:
    contest = Contest.of(rules, deals, seed, purpose=purpose)
    return _played([agent, *_others(against, contest)], 1, contest, read_workers(workers), None).result()


def evaluate_lineup(
    lineup: Sequence[Spec],
    rules: RulesLike = "standard",
    deals: int | None = None,
    seed: int = 0,
    *,
    workers: int | None = None,
) -> list[Result]:
    """A result for each agent at one table. The agents keep their playing order as they move round the seats."""
    rules = Rules.load(rules)
    if not isinstance(lineup, list | tuple) or len(lineup) != rules.players:
        raise BigTwoError(f"a line-up must be a list of {rules.players} agents, one for each seat")
    tally = _played(lineup, rules.players, Contest.of(rules, deals, seed), read_workers(workers), None)
    return list(map(tally.result, range(rules.players)))


def compare(
    first: Spec,
    second: Spec,
    against: Opponents = "smart",
    rules: RulesLike = "standard",
    deals: int | None = None,
    seed: int = 0,
    *,
    workers: int | None = None,
) -> Comparison:
    """Evaluates two agents on the same deals, so that the luck of the cards cancels in their difference."""
    contest, workers = Contest.of(rules, deals, seed), read_workers(workers)
    with entered(list(map(Entry, [first, second, *_others(against, contest)])), contest) as agents:
        one, other = (_play(Tally(contest.pairing([agent, *agents[2:]])), workers).result() for agent in agents[:2])
    differences = (one.scores - other.scores).mean(axis=1)
    return Comparison(float(differences.mean()), half_width(differences), one, other)


def _others(against: Opponents, contest: Contest) -> list[Spec]:
    seats = contest.rules.players - 1
    others = list(against) if isinstance(against, list | tuple) else [against] * seats
    if len(others) != seats:
        raise BigTwoError(f"against must be one agent, or one for each of the {seats} other seats")
    return others


def _played(specs: Sequence[Spec], places: int, contest: Contest, workers: int, record: PathLike | None) -> Tally:
    with entered(list(map(Entry, specs)), contest) as lineup:
        return _play(Tally(contest.pairing(lineup), places), workers, record)


def _play(tally: Tally, workers: int, record: PathLike | None = None) -> Tally:
    try:
        play([tally], workers, record=record)
    except AgentError as error:
        error.result = tally.result() if tally.deals else None
        raise
    return tally
