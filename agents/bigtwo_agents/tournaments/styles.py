"""How an agent plays, apart from how well."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bigtwo_agents.arena.duplicates import ANSWER, LEAD, Block
from bigtwo_env.engine.bits import TWO
from bigtwo_env.engine.tables import DRAGON, KINDS, PASS

STAGES = ("early", "middle", "late")


class Style:
    """Counts the habits of the first of a line-up."""

    def __init__(self) -> None:
        self._answers = self._passes = 0
        self._led = np.zeros(len(KINDS), np.int64)
        self._twos = np.zeros(len(STAGES) + 1, np.int64)

    def add(self, played: Block) -> None:
        tables, seats = played.final.tables, played.seats(0)
        history = played.final.positions["history"][:, : played.final.positions["turns"].max()]
        own = history[..., 0] == seats[:, None]
        actions = np.where(own, history[..., 1], PASS)
        choices = played.choices[:, : own.shape[1]]
        answers = actions[own & (choices == ANSWER)]
        self._answers += len(answers)
        self._passes += int((answers == PASS).sum())
        self._led += np.bincount(tables["kind"][actions[own & (choices == LEAD)]], minlength=len(KINDS))
        self._add_twos(played, actions, played.final.hands[played.rows, seats])

    def counts(self) -> dict[str, Any]:
        return {
            "answers": self._answers,
            "passes": self._passes,
            "led": self._led.tolist(),
            "twos": self._twos.tolist(),
        }

    def add_counts(self, counts: Mapping[str, Any]) -> None:
        self._answers, self._passes = self._answers + counts["answers"], self._passes + counts["passes"]
        self._led += counts["led"]
        self._twos += counts["twos"]

    def summary(self) -> dict[str, Any]:
        """Shares: of its chances to answer, of the leads that it chose, and of the 2s that it was dealt."""
        return {
            "voluntary_passes": self._passes / max(1, self._answers),
            "kinds_led": dict(zip(KINDS[1:], _shares(self._led[1:]), strict=True)),
            "twos_spent": dict(zip((*STAGES, "never"), _shares(self._twos), strict=True)),
        }

    def _add_twos(self, played: Block, actions: np.ndarray, left: np.ndarray) -> None:
        """A play's stage is the third of its own hand that the seat was shedding."""
        tables = played.final.tables
        sizes = tables["size"][actions].astype(np.int64)
        dealt = sizes.sum(axis=1) + np.bitwise_count(left)
        stages = len(STAGES) * (sizes.cumsum(axis=1) - sizes) // dealt[:, None]
        twos = np.where(tables["kind"][actions] == DRAGON, 1, _twos(tables["cards"][actions]))
        self._twos += [*(int(twos[stages == stage].sum()) for stage in range(len(STAGES))), int(_twos(left).sum())]


def _twos(cards: np.ndarray) -> np.ndarray:
    return np.bitwise_count(cards >> (4 * TWO))


def _shares(counts: np.ndarray) -> list[float]:
    return (counts / max(1, counts.sum())).tolist()
