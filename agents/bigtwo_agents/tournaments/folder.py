"""A tournament's folder, which keeps its terms and each finished match, so that it can be resumed.

`contest.json` has `rules`, `deals`, `fresh`, `sealed`, `review`, and an open contest's `seed` or a sealed one's time
limits. `by_default` says whether the entrants decided `sealed`, and `deals_given` whether the user gave `deals`.
A file in `matches/` has its `result`, `style` counts, `samples`, and the `identities` that tell its entrants again.
"""

import hashlib
import math
import os
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from bigtwo_agents.arena.contest import Contest
from bigtwo_agents.jobs.folders import Damaged, acquired_lock, new_run_folder, store_json, stored_json
from bigtwo_agents.jobs.notices import notice
from bigtwo_agents.statistics.results import restored_result, stored_result
from bigtwo_agents.tournaments.identities import Identity
from bigtwo_agents.tournaments.matches import Match
from bigtwo_agents.tournaments.report import FILES
from bigtwo_agents.tournaments.styles import Style
from bigtwo_env import BigTwoError, Rules, replay
from bigtwo_env.files import PathLike, file_errors
from bigtwo_env.rules import untrusted_rules

FORMAT = 2
_TERMS, _MATCHES, _LOCK = "contest.json", "matches", ".lock"


class TournamentFolder:
    """One process at a time may hold it."""

    def __init__(self, path: Path, contest: Contest) -> None:
        self.path, self._contest = path, contest
        with file_errors(path, "write to"):
            self._lock = acquired_lock(
                path / _LOCK, f"another process is playing the tournament in {path}: wait for it to end"
            )

    @classmethod
    def new(cls, path: PathLike | None, contest: Contest) -> "TournamentFolder":
        """Makes sure, before any deal is played, that the files can be written and will replace nothing."""
        folder = cls(_claimed(path), contest)
        store_json(folder.path / _TERMS, FORMAT, _terms_of(contest))
        return folder

    def close(self) -> None:
        self._lock.release()

    def keep(self, match: Match) -> None:
        with file_errors(self.path, "write to"):
            (self.path / _MATCHES).mkdir(exist_ok=True)
        stored = {"result": stored_result(match.result), "style": match.style, "samples": match.samples}
        identities = [identity and identity._asdict() for identity in match.identities]
        store_json(self._file_of(match), FORMAT, stored | {"identities": identities})

    def kept(self) -> Iterator[Match]:
        """Every match, also of entrants that have changed or left."""
        for file in sorted(self.path.glob(f"{_MATCHES}/*.json")):
            try:
                with stored_json(file, "tournament", FORMAT) as stored:
                    identities = [fields and Identity(**fields) for fields in stored.get("identities", ())]
                    match = Match(restored_result(stored["result"]), stored["style"], stored["samples"], identities)
                    self._check(match)
            except Damaged as damage:
                notice(f"{damage}, so that match is played again")
                continue
            if file == self._file_of(match):
                yield match

    def _check(self, match: Match) -> None:
        Style().add_counts(match.style)
        for record in match.samples:
            replay(record)
        terms = match.result.deals, match.result.rules, len(match.origins), len(match.identities or match.origins)
        if terms != (self._contest.deals, self._contest.rules, 2, 2):
            raise ValueError

    def _file_of(self, match: Match) -> Path:
        """Names can hold anything, so they never become part of a path."""
        names = match.result.agent, match.result.against
        return self.path / _MATCHES / f"{hashlib.sha256(ascii(names).encode()).hexdigest()[:16]}.json"


def resumed_contest(path: Path, given: Mapping[str, Any]) -> Contest:
    """The terms that the folder holds. Those that are given again must agree with them."""
    if not os.path.exists(path / _TERMS):  # noqa: PTH110
        raise BigTwoError(f"{path} holds no tournament to resume: it has no {_TERMS}; give the folder of its report")
    with stored_json(path / _TERMS, "tournament", FORMAT) as stored:
        terms: dict[str, Any] = {
            name: math.inf if value is None else value for name, value in stored.items() if name != "format"
        }
        terms["rules"] = untrusted_rules(terms["rules"])
        deals_given = terms.pop("deals_given", False) or "deals" in given
        Contest.of(**terms)
    asked = {**given, "rules": Rules.load(given.get("rules", terms["rules"]))}
    if terms["sealed"] and asked.pop("seed", None) is not None:
        notice("the seed is ignored: a sealed tournament draws a new secret one when it is resumed")
    for name in terms:
        if asked.get(name, terms[name]) != terms[name]:
            raise BigTwoError(
                f"a resumed tournament keeps its terms, and this one has {name} = {terms[name]}: "
                "leave that option out, or start a new tournament"
            )
    if "sealed" in given:
        terms["by_default"] = False
    return replace(Contest.of(**asked | terms), deals_given=deals_given)


def _terms_of(contest: Contest) -> dict[str, Any]:
    """A sealed contest's seed is written nowhere until it ends."""
    terms = {"rules": contest.rules.options(), "deals": contest.deals, "fresh": contest.fresh, "sealed": contest.sealed}
    terms |= {"by_default": contest.by_default, "review": contest.review, "deals_given": contest.deals_given}
    return terms | (contest.time_limits() if contest.sealed else {"seed": contest.seed})


def _claimed(path: PathLike | None) -> Path:
    with file_errors(path or "runs", "write to"):
        if path is None:
            return new_run_folder(f"tournament-{number}" for number in count(1))
        folder = Path(path).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    if any(folder.glob(f"{_MATCHES}/*.json")) and (folder / _TERMS).exists():
        raise BigTwoError(f"a tournament already exists in {folder}: use --resume, or choose another --out")
    for name in FILES:
        if os.path.lexists(folder / name):
            raise BigTwoError(f"{folder / name} already exists: remove it, or choose another --out")
    return folder
