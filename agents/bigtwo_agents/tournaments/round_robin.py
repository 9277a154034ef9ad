"""Every agent against a table of every other."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any

from bigtwo_agents.arena.contest import Contest, Entrant
from bigtwo_agents.arena.duplicates import Pairing
from bigtwo_agents.arena.entrants import entered, read_entries
from bigtwo_agents.arena.tally import play
from bigtwo_agents.external.contestant import Contestant
from bigtwo_agents.loading import Spec
from bigtwo_agents.statistics.results import RESULT_FORMAT
from bigtwo_agents.tournaments.cross_table import CrossTable
from bigtwo_agents.tournaments.folder import TournamentFolder, resumed_contest
from bigtwo_agents.tournaments.matches import Match, MatchTally
from bigtwo_agents.tournaments.ratings import ratings
from bigtwo_agents.tournaments.report import Sample, page, write_files
from bigtwo_agents.tournaments.styles import Style
from bigtwo_env import BigTwoError, __version__
from bigtwo_env.files import PathLike, file_errors
from bigtwo_env.rules import RulesLike
from bigtwo_env.support.seeds import one_way_seed
from bigtwo_env.support.threads import read_workers

Agents = Sequence[Spec] | Mapping[str, Spec]
Pair = tuple[int, int]  # The entrant that sits alone, and the one that holds the other seats.


class Tournament:
    """It can report at any point. With a folder, it keeps each finished match there, and plays only the others."""

    def __init__(self, entrants: Sequence[Entrant], contest: Contest, folder: TournamentFolder | None) -> None:
        self._entrants, self._contest, self.folder = entrants, contest, folder
        self._names = [entrant.agent.name for entrant in entrants]
        self._contestants = {one.agent.name: one.agent for one in entrants if isinstance(one.agent, Contestant)}
        # All matches among the first agents come first, so that a late entrant's crash costs the others nothing.
        self._pairs = sorted(permutations(range(len(entrants)), 2), key=max)
        self._matches: dict[Pair, Match] = {}
        if folder:
            self._recall(folder)

    def play(self, workers: int, progress: bool) -> None:
        missing = [pair for pair in self._pairs if pair not in self._matches and self._are_in(pair)]
        if self._contest.sealed:  # The processes that hold the other seats then serve many matches in a row.
            missing.sort(key=lambda pair: pair[::-1])

        def total() -> int:
            return self._contest.deals * sum(pair in self._matches or self._are_in(pair) for pair in missing) or 1

        with closing(self._tallies(missing)) as tallies:
            play(tallies, workers, total if progress else None)

    def summary(self) -> dict[str, Any]:
        """As JSON holds it. There are no ratings until every match is complete."""
        contest, results = self._contest, [match.result for match in self._counted()]
        names = [name for name in self._names if name not in self._disqualified()]
        complete = sum(result.deals == contest.deals for result in results) == len(names) * (len(names) - 1)
        summary = {
            "format": RESULT_FORMAT,
            "agents": self._names,
            "rules": contest.rules.options(),
            "deals": contest.deals,
            "seed": contest.seed,
            "complete": complete,
            "matches": [result.summary() for result in results],
            "ratings": ratings(names, results) if complete and results else [],
            "styles": self._styles(),
            "version": __version__,
        }
        faults = [fault for match in self._matches.values() for fault in match.result.faults]
        sealed = {"sealed": True, "faults": faults, "disqualified": self._disqualified()}
        return summary | ({"fresh": True} if contest.fresh else {}) | (sealed if contest.sealed else {})

    def samples(self) -> list[Sample]:
        return [
            Sample(f"{match.result.agent} against {match.result.against}, deal {number}", record)
            for match in self._counted()
            for number, record in enumerate(match.samples, 1)
        ]

    def write_report(self) -> Path | None:
        """Returns the path of the page, if there is a folder and anything to report."""
        return write_files(self.folder.path, self.summary(), self.samples()) if self.folder and self._matches else None

    def cross_table(self) -> CrossTable:
        summary, results = self.summary(), [match.result for match in self._counted()]
        faults, out = tuple(summary.get("faults", ())), tuple(self._disqualified())
        report: Callable[[], str] = partial(page, summary, self.samples())
        return CrossTable(results, summary["ratings"], summary["styles"], faults, out, report)

    def _tallies(self, pairs: Sequence[Pair]) -> Generator[MatchTally, None, None]:
        """Each has been played when the next is asked for. If it is closed, it keeps the last as far as it came."""
        for pair in filter(self._are_in, pairs):
            for name, contestant in self._contestants.items():
                if name != self._names[pair[1]]:
                    contestant.rest()
            tally = MatchTally(self._pairing(pair))
            try:
                yield tally
            finally:
                if tally.deals:
                    self._matches[pair] = tally.match()
            if self.folder:
                self.folder.keep(self._matches[pair])

    def _pairing(self, pair: Pair) -> Pairing:
        """Each sealed match has a seed of its own, so that the file of a finished match tells nothing of another."""
        contest, (agent, against) = self._contest, (self._entrants[place] for place in pair)
        if not contest.sealed:
            return contest.table_of(agent, against, self._pairs.index(pair))
        seed = one_way_seed(contest.seed, agent.agent.name, against.agent.name)
        return replace(contest, seed=seed).table_of(agent, against)

    def _recall(self, folder: TournamentFolder) -> None:
        for one, other in self._pairs:
            if match := folder.kept(self._entrants[one], self._entrants[other]):
                self._matches[one, other] = match
                self._recall_faults(match)

    def _recall_faults(self, match: Match) -> None:
        for fault in match.result.faults:
            self._contestants[fault["agent"]].faults += 1
        for name in match.result.disqualified:
            self._contestants[name].disqualified = True

    def _disqualified(self) -> list[str]:
        return [name for name, contestant in self._contestants.items() if contestant.disqualified]

    def _are_in(self, pair: Pair) -> bool:
        return {self._names[place] for place in pair}.isdisjoint(self._disqualified())

    def _counted(self) -> list[Match]:
        """The matches of a disqualified entrant count for nobody."""
        return [self._matches[pair] for pair in self._pairs if pair in self._matches and self._are_in(pair)]

    def _styles(self) -> list[dict[str, Any]]:
        styles: dict[str, Style] = {}
        for match in self._counted():
            styles.setdefault(match.result.agent, Style()).add_counts(match.style)
        return [{"agent": name, **styles[name].summary()} for name in self._names if name in styles]


@contextmanager
def opened(
    agents: Agents, terms: Mapping[str, Any], out: PathLike | None, resume: PathLike | None, keep: bool
) -> Iterator[Tournament]:
    """`terms` are those of a `Contest`, each None or False unless given. With `keep` it always has a folder."""
    if out is not None and resume is not None:
        raise BigTwoError("a resumed tournament stays in its folder, so leave out --out")
    if resume is not None and not agents:
        raise BigTwoError("to resume a tournament, list its entrants again")
    entries = read_entries(agents)
    given = {name: value for name, value in terms.items() if value is not None and value is not False}
    with file_errors(resume or ".", "read"):
        path = None if resume is None else Path(resume).expanduser()
    contest = resumed_contest(path, given) if path else Contest.of(**given)
    with entered(entries, contest) as entrants, ExitStack() as held:
        folder = None
        if path or out is not None or keep:
            folder = TournamentFolder(path, contest) if path else TournamentFolder.new(out, contest)
            held.callback(folder.close)
        yield Tournament(entrants, contest, folder)


def tournament(
    agents: Agents,
    rules: RulesLike | None = None,
    deals: int | None = None,
    seed: int | None = None,
    *,
    workers: int | None = None,
    fresh: bool = False,
    sealed: bool = False,
    timeout: float | None = None,
    startup_timeout: float | None = None,
    out: PathLike | None = None,
    resume: PathLike | None = None,
) -> CrossTable:
    """Plays each agent against a table of each other. `agents` is a list, or maps names to agents.

    The defaults are those of `evaluate`, or of the tournament in the folder `resume`. `out` is a folder for the files.
    """
    terms = {"rules": rules, "deals": deals, "seed": seed, "fresh": fresh, "sealed": sealed}
    limits, workers = {"timeout": timeout, "startup_timeout": startup_timeout}, read_workers(workers)
    with opened(agents, terms | limits, out, resume, keep=False) as games:
        try:
            games.play(workers, progress=False)
        finally:
            games.write_report()
        return games.cross_table()
