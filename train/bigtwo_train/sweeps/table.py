"""Adds up the runs of a sweep into its rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bigtwo_agents.statistics.intervals import crossed_half_width
from bigtwo_agents.statistics.results import finite
from bigtwo_train.sweeps.jobs import Outcome
from bigtwo_train.sweeps.trials import Trial

Scores = Mapping[int, np.ndarray]  # By seed, and then by deal.


class Table:
    def __init__(self, trials: Sequence[Trial], opponents: Sequence[str], deals: int) -> None:
        self._trials, self._opponents, self._deals = trials, opponents, deals
        self._outcomes: dict[str, dict[int, Outcome]] = {trial.folder: {} for trial in trials}

    def add(self, trial: Trial, seed: int, outcome: Outcome) -> None:
        self._outcomes[trial.folder][seed] = outcome

    def rows(self) -> list[dict[str, Any]]:
        begun = [trial for trial in self._trials if self._outcomes[trial.folder]]
        return [self._row(trial, place) for trial in begun for place in range(len(self._opponents))]

    def _row(self, trial: Trial, opponent: int) -> dict[str, Any]:
        outcomes, scores = dict(sorted(self._outcomes[trial.folder].items())), self._scores(trial, opponent)
        first = self._scores(self._trials[0], opponent)
        mean, ci95 = _estimate(scores)
        difference, difference_ci95 = _estimate({seed: scores[seed] - first[seed] for seed in scores if seed in first})
        return {
            "settings": trial.settings,
            "against": self._opponents[opponent],
            "mean": mean,
            "ci95": ci95,
            "difference": difference,
            "difference_ci95": difference if trial is self._trials[0] else difference_ci95,
            "value_heads": any(not isinstance(one, str) and one.has_value_heads for one in outcomes.values()),
            "runs": list(map(trial.run, outcomes)),
            "means": [
                None if isinstance(one, str) else float(one.scores[opponent].mean()) for one in outcomes.values()
            ],
            "deals": self._deals,
            "failed": [f"seed {seed}: {reason}" for seed, reason in outcomes.items() if isinstance(reason, str)],
        }

    def _scores(self, trial: Trial, opponent: int) -> Scores:
        """None at all if a seed failed, since the others alone would flatter the row."""
        outcomes = sorted(self._outcomes[trial.folder].items())
        scores = {seed: outcome.scores[opponent] for seed, outcome in outcomes if not isinstance(outcome, str)}
        return scores if len(scores) == len(outcomes) else {}


def _estimate(scores: Scores) -> tuple[float | None, float | None]:
    if not scores:
        return None, None
    table = np.stack(list(scores.values()))
    return float(table.mean()), finite(crossed_half_width(table))
