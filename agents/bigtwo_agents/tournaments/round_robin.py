"""Every agent against a table of every other."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import count, permutations
from pathlib import Path
from typing import Any

from bigtwo_agents.arena.contest import Contest, Entrant
from bigtwo_agents.arena.duplicates import Pairing
from bigtwo_agents.arena.entrants import entered, read_entries
from bigtwo_agents.arena.tally import play
from bigtwo_agents.external.contestant import Contestant
from bigtwo_agents.loading import Spec
from bigtwo_agents.spec_text import is_outsider
from bigtwo_agents.statistics.results import RESULT_FORMAT, Fault
from bigtwo_agents.tournaments.cross_table import CrossTable
from bigtwo_agents.tournaments.folder import TournamentFolder, resumed_contest
from bigtwo_agents.tournaments.identities import Identity, identity_of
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
        self._numbers = {pair: number for number, pair in enumerate(self._pairs)}
        self._earlier_faults: list[Fault] = []  # Of those that are out, in matches that count no more.
        self._identity = cache(self._identify)
        if folder:
            self._recall(kept := list(folder.kept()))
            self._avoid_deals_of(kept)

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
            "rules_name": str(contest.rules),
            "deals": contest.deals,
            "seed": contest.seed,
            "complete": complete,
            "matches": [result.summary() for result in results],
            "ratings": ratings(names, results) if complete and results else [],
            "styles": self._styles(),
            "version": __version__,
        }
        sealed = {"sealed": True, "faults": self._faults(), "disqualified": self._disqualified()}
        return summary | ({"fresh": True} if contest.fresh else {}) | (sealed if contest.sealed else {})

    def samples(self) -> list[Sample]:
        return [
            Sample(f"{match.result.agent} against {match.result.against}, deal {number}", record)
            for match in self._counted()
            for number, record in enumerate(match.samples, 1)
        ]

    def write_report(self) -> Path | None:
        """Returns the path of the page, if there is a folder and anything to report."""
        if self.folder and (self._matches or self._earlier_faults):
            return write_files(self.folder.path, self.summary(), self.samples())
        return None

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
            tally, identities = MatchTally(self._pairing(pair)), list(map(self._identity, pair))
            try:
                yield tally
            finally:
                if tally.deals:
                    self._matches[pair] = tally.match()
            if self.folder:
                self.folder.keep(self._matches[pair]._replace(identities=identities))

    def _pairing(self, pair: Pair) -> Pairing:
        """Each sealed match has a seed of its own, so that the file of a finished match tells nothing of another."""
        contest, (agent, against) = self._contest, (self._entrants[place] for place in pair)
        if not contest.sealed:
            return contest.table_of(agent, against, self._numbers[pair])
        seed = one_way_seed(contest.seed, agent.agent.name, against.agent.name)
        return replace(contest, seed=seed).table_of(agent, against)

    def _identify(self, place: int) -> Identity | None:
        origin = self._entrants[place].origin
        return identity_of(origin, self._contest) if self.folder and origin["spec"] else None

    def _recall(self, kept: Sequence[Match]) -> None:
        """A match counts if neither entrant has changed. A disqualification lasts until its own entrant changes."""
        outdated: list[Fault] = []
        for match in kept:
            places = [place for side in range(2) if (place := self._unchanged(match, side)) is not None]
            names = {self._names[place] for place in places}
            for name in names.intersection(match.result.disqualified):
                self._contestants[name].disqualified = True
            if len(places) == 2:
                self._matches[places[0], places[1]] = match
            else:
                outdated += [fault for fault in match.result.faults if fault["agent"] in names]
        self._earlier_faults = [fault for fault in outdated if fault["agent"] in self._disqualified()]
        for fault in self._faults():
            self._contestants[fault["agent"]].faults += 1

    def _unchanged(self, match: Match, side: int) -> int | None:
        """The place of one of a stored match's entrants. One without a spec may have changed at any time."""
        name = (match.result.agent, match.result.against)[side]
        if name not in self._names or not self._entrants[place := self._names.index(name)].origin["spec"]:
            return None
        if not match.identities:  # Format 1 has only the checksums of files.
            return place if match.origins[side] == self._entrants[place].origin else None
        now, then = self._identity(place), match.identities[side]
        return place if now and then and now.is_still(then) else None

    def _avoid_deals_of(self, kept: Sequence[Match]) -> None:
        """A match whose number another has had gets a new one."""
        holders: defaultdict[int, set[tuple[str, str]]] = defaultdict(set)
        for match in kept:
            holders[match.number].add((match.result.agent, match.result.against))
        unused = count(max([len(self._pairs) - 1, *holders]) + 1)
        for (one, other), number in self._numbers.items():
            if holders[number] - {(self._names[one], self._names[other])}:
                self._numbers[one, other] = next(unused)

    def _faults(self) -> list[Fault]:
        matches = (self._matches[pair] for pair in self._pairs if pair in self._matches)
        return self._earlier_faults + [fault for match in matches for fault in match.result.faults]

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
    """`terms` are those of a `Contest`, each None unless given. With `keep` it always has a folder."""
    if out is not None and resume is not None:
        raise BigTwoError("a resumed tournament stays in its folder, so leave out --out")
    if resume is not None and not agents:
        raise BigTwoError("to resume a tournament, list its entrants again")
    entries = read_entries(agents)
    given = {name: value for name, value in terms.items() if value is not None}
    with file_errors(resume or ".", "read"):
        path = None if resume is None else Path(resume).expanduser()
    outsiders = any(is_outsider(entry.spec) for entry in entries)
    defaults: dict[str, Any] = {"sealed": outsiders, "by_default": "sealed" not in given}
    contest = resumed_contest(path, given) if path else Contest.of(**defaults | given)
    if outsiders and contest.by_default and not contest.sealed:
        raise BigTwoError(
            f"{path} holds an open tournament, in which an outside entrant could remember the cards: "
            "start a new tournament, which will be sealed, or add --open (sealed=False) to trust it"
        )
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
    sealed: bool | None = None,
    timeout: float | None = None,
    startup_timeout: float | None = None,
    review: bool = False,
    out: PathLike | None = None,
    resume: PathLike | None = None,
) -> CrossTable:
    """Plays each agent against a table of each other. `agents` is a list, or maps names to agents.

    It is sealed if any spec has `py:`, `cmd:` or `code=`, unless `sealed=False` trusts them. The other defaults are
    those of `evaluate`, or of the tournament in the folder `resume`. `out` is a folder for the files.
    """
    terms = {"rules": rules, "deals": deals, "seed": seed, "fresh": fresh or None, "sealed": sealed}
    limits, workers = {"timeout": timeout, "startup_timeout": startup_timeout}, read_workers(workers)
    with opened(agents, terms | limits | {"review": review or None}, out, resume, keep=False) as games:
        try:
            games.play(workers, progress=False)
        finally:
            games.write_report()
        return games.cross_table()
