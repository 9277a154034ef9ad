"""Measures agents on duplicate deals.

`evaluate` is for published figures. `evaluate_on(purpose, ...)` does the same on another stream of deals, so that
watching a run or tuning an agent never touches the deals of the final evaluation.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bigtwo_agents.arena.contest import STARTUP_TIMEOUT, Contest
from bigtwo_agents.arena.entrants import Entry, entered
from bigtwo_agents.arena.tally import Tally, play
from bigtwo_agents.errors import AgentError
from bigtwo_agents.external.programs import TIMEOUT
from bigtwo_agents.loading import Opponents, Spec
from bigtwo_agents.statistics.intervals import half_width
from bigtwo_agents.statistics.results import Result
from bigtwo_env import BigTwoError, Rules
from bigtwo_env.files import PathLike, file_errors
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
    with file_errors(record or ".", "write"):
        path = None if record is None else Path(record).expanduser()
    return _results([agent, *_others(against, contest)], 1, contest, workers, path)[0]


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
    return _results([agent, *_others(against, contest)], 1, contest, workers)[0]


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
    return _results(lineup, rules.players, Contest.of(rules, deals, seed), workers)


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
    with entered(list(map(Entry, [first, second, *_others(against, contest)])), contest) as entrants:
        tallies = [Tally(contest.pairing([entrant, *entrants[2:]])) for entrant in entrants[:2]]
        for tally in tallies:
            _play(tally, workers)
    one, other = (tally.result() for tally in tallies)
    differences = (one.scores - other.scores).mean(axis=1)
    return Comparison(float(differences.mean()), half_width(differences), one, other)


def _others(against: Opponents, contest: Contest) -> list[Spec]:
    seats = contest.rules.players - 1
    others = list(against) if isinstance(against, list | tuple) else [against] * seats
    if len(others) != seats:
        raise BigTwoError(f"against must be one agent, or one for each of the {seats} other seats")
    return others


def _results(
    specs: Sequence[Spec], places: int, contest: Contest, workers: int | None, record: Path | None = None
) -> list[Result]:
    workers = read_workers(workers)
    with entered(list(map(Entry, specs)), contest) as lineup:
        _play(tally := Tally(contest.pairing(lineup), places), workers, record)
    return [tally.result(place) for place in range(places)]


def _play(tally: Tally, workers: int, record: Path | None = None) -> None:
    try:
        play([tally], workers, record=record)
    except AgentError as error:
        error.result = tally.result() if tally.deals else None
        raise
