"""One run of a sweep, trained and scored in this process or on a worker."""

import hashlib
import pickle
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bigtwo_agents import evaluate
from bigtwo_agents.errors import crash
from bigtwo_agents.external.imports import files_of, with_imports
from bigtwo_agents.neural.stored import read_policy
from bigtwo_env import BigTwoError
from bigtwo_train.hardware.ranks import Ranks
from bigtwo_train.launch import Watchers, begin, go_on
from bigtwo_train.own_code.identity import assume_digests, digest_of
from bigtwo_train.own_code.makers import opponents_of
from bigtwo_train.own_code.parts import Code
from bigtwo_train.runs.provenance import CONFIG_FILE
from bigtwo_train.runs.results import read_results, store_result
from bigtwo_train.runs.run import Run
from bigtwo_train.settings.config import Config
from bigtwo_train.settings.resolve import Resolved, read_parent
from bigtwo_train.sweeps.trials import Source, code_of


class Scored(NamedTuple):
    scores: list[np.ndarray]  # Each deal's mean score against each opponent.
    has_value_heads: bool


Outcome = Scored | str  # Or why the run failed.
ONE_AT_A_TIME = threading.Lock()  # Runs on the threads of one process would share torch's generator.


@dataclass(frozen=True)
class Job:
    config: Config
    recipe: str
    deals_seed: int
    opponents: list[str]  # For each of `against`, a digest of how it plays.
    sources: tuple[Source, ...]
    digests: dict[str, str]  # Of the code, and of the sources' files, when the sweep began.
    checksum: str
    makers: dict[str, Any]

    def of_seed(self, seed: int, out: Path) -> "Job":
        return replace(self, config=self.config.changed(seed=seed, out=out))


def checksum_of(sources: Sequence[Source]) -> str:
    files = with_imports([file for source in sources if isinstance(source, str) for file in files_of(source)])
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def do_on_worker(pickled: bytes) -> Outcome:
    with ONE_AT_A_TIME:
        job: Job = pickle.loads(pickled)
        parts = (code := code_of(job.sources)).everything(job.config)
        if checksum_of(job.sources) != job.checksum and {part: digest_of(parts[part]) for part in parts} != job.digests:
            return "its code was changed while the sweep ran"
        assume_digests(parts, job.digests)
        return do(job, code, progress=False)


def do(job: Job, code: Code, progress: bool) -> Outcome:
    """Whatever is already done in the run's folder is kept."""
    ranks, config, folder = Ranks(), job.config, Path(job.config.out or "")
    try:
        if not ranks.from_first((folder / CONFIG_FILE).exists):
            begin(Resolved(config.changed(final_deals=0), job.recipe, read_parent(config)), code, Watchers(progress))
        elif not ranks.from_first(lambda: bool(Run(folder).results)):
            go_on(folder, code, {"opponents": config.opponents, "against": config.against}, Watchers(progress))
        return ranks.from_first(lambda: _scores(job, code, Run(folder, **code.for_playing())))
    except Exception as error:
        return reason_of(error)


def reason_of(error: Exception) -> str:
    return str(error) if isinstance(error, BigTwoError) else crash(error)


def _scores(job: Job, code: Code, run: Run) -> Scored:
    config, updates, scores = job.config, read_policy(run.folder).training["updates"], []
    for spec, digest in zip(dict.fromkeys(config.against), job.opponents, strict=True):
        kept = read_results(run.folder, updates, digest)
        result = next((old for old in kept if (old.seed, old.deals) == (job.deals_seed, config.final_deals)), None)
        if result is None:
            with opponents_of(config.changed(seed=job.deals_seed), code, [spec]) as opponents:
                ((name, opponent),) = opponents.items()
                result = replace(
                    evaluate(run.agent, opponent, config.rules, config.final_deals, job.deals_seed), against=name
                )
            store_result(run.folder, updates, result, digest)
        scores.append(result.scores.mean(axis=1))
    return Scored(scores, run.has_value_heads)
