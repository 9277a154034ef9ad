"""The Gymnasium vector environment: many learners' seats on one `Batch`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from bigtwo_agents.gym.tables import Start, Tables, wants_mask
from bigtwo_agents.loading import Opponents
from bigtwo_env import BigTwoError, IllegalPlay
from bigtwo_env.aec import read_options
from bigtwo_env.display.render import RENDER_METADATA, read_render_mode
from bigtwo_env.errors import quoted
from bigtwo_env.rules import RulesLike
from bigtwo_env.support.validation import find_name, match_name, whole_number, whole_numbers

MOST_ENVS = 1 << 16


class BigTwoVectorEnv(VectorEnv):
    """Each row behaves as `BigTwoEnv` does. `autoreset_mode` says when a row whose deal has ended is dealt anew."""

    def __init__(
        self,
        num_envs: int = 1,
        rules: RulesLike = "standard",
        opponents: Opponents = "smart",
        actions: str = "plays",
        illegal: str = "forfeit",
        render_mode: str | None = None,
        mask_in_info: bool | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        self.num_envs = whole_number(num_envs, "num_envs", 1, MOST_ENVS)
        self.render_mode = read_render_mode(render_mode)
        self.metadata = RENDER_METADATA | {"autoreset_mode": _read_mode(autoreset_mode)}
        # The masks of "plays" take 19 kB a row, which would slow every step.
        self._mask_in_info = wants_mask(mask_in_info, usually=find_name(actions, ["cards"]) is not None)
        self._tables = Tables(rules, self.num_envs, opponents, actions, illegal)
        self.rules = self._tables.batch.rules
        self.single_observation_space = self._tables.encoding.observation_space()
        self.single_action_space = self._tables.encoding.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """`options` may set `hands`, `shown`, `leader` and `reset_mask`, with an entry for each row, and `seat`."""
        options = read_options(options)
        mask = self._read_mask(options.get("reset_mask"))
        start = Start(*map(options.get, Start._fields))
        seed, row_seeds = self._read_seeds(seed)
        with self._tables.lock:
            if not mask.all():
                self._tables.check_ready()
            super().reset(seed=self._tables.check_reset(seed, start))
            self._tables.reset(self.np_random, seed, start, row_seeds, mask)
            self._show()
            return self._tables.observe(), self._info()

    def step(self, actions: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        tables, actions = self._tables, whole_numbers(actions, self.num_envs, "actions", IllegalPlay).copy()
        mode = self.metadata["autoreset_mode"]
        with tables.lock:
            if mode is AutoresetMode.DISABLED and tables.paid.any():
                raise IllegalPlay(f"row {tables.paid.argmax()}: the deal is over: call reset() with a reset_mask")
            rewards, ended = tables.step(actions, self.np_random), tables.paid.copy()
            self._show()
            final = self._deal_anew(ended) if mode is AutoresetMode.SAME_STEP and ended.any() else {}
            return tables.observe(), rewards, ended, np.zeros(self.num_envs, bool), self._info() | final

    def action_masks(self) -> np.ndarray:
        """Bool, (num_envs, n_actions)."""
        with self._tables.lock:
            return self._tables.masks()

    def render(self) -> Any:
        with self._tables.lock:
            return tuple(self._tables.render(self.render_mode, row) for row in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_tables"):  # Gymnasium 1.2 also closes an environment whose settings were refused.
            self._tables.close()

    def _read_seeds(self, seed: Any) -> tuple[int | None, dict[int, int]]:
        """The seed of the whole environment, and by row those of a list."""
        if not (isinstance(seed, list | tuple | range) or (isinstance(seed, np.ndarray) and seed.ndim)):
            return seed, {}
        if len(seed) != self.num_envs:
            raise BigTwoError(f"a list of seeds needs one for each of the {self.num_envs} rows, not {len(seed)}")
        seeds = {row: whole_number(own, "a seed") for row, own in enumerate(seed) if own is not None}
        if not seeds:
            return None, {}
        return int(np.random.SeedSequence(list(seeds.values())).generate_state(1, np.uint64)[0]), seeds

    def _read_mask(self, given: Any) -> np.ndarray:
        if given is None:
            return np.ones(self.num_envs, bool)
        if not (isinstance(given, np.ndarray) and given.dtype == bool and given.shape == (self.num_envs,)):
            raise BigTwoError(f"reset_mask must be a bool array of shape ({self.num_envs},), not {quoted(given)}")
        return given.copy()

    def _deal_anew(self, ended: np.ndarray) -> dict[str, Any]:
        """Returns what Gymnasium adds to the info: how those deals ended."""
        rows, seen = ended.nonzero()[0], np.full(self.num_envs, None)
        for row, observation in zip(rows, self._tables.observe()[rows], strict=True):
            seen[row] = observation
        final = _of_rows({"final_obs": seen, "final_info": self._info(ended)}, ended)
        self._tables.begin(rows, self.np_random)
        self._show()
        return final

    def _info(self, rows: np.ndarray | None = None) -> dict[str, Any]:
        info = {"seat": self._tables.seats.copy(), "forfeit": self._tables.forfeited.copy()}
        if self._mask_in_info:
            info["action_mask"] = self._tables.masks().view(np.int8)
        return _of_rows(info, np.ones(self.num_envs, bool) if rows is None else rows)

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()


def _of_rows(info: dict[str, Any], rows: np.ndarray) -> dict[str, Any]:
    """Beside each key stands Gymnasium's note of the rows that have it."""
    return info | {f"_{key}": rows.copy() for key in info}


def _read_mode(mode: AutoresetMode | str) -> AutoresetMode:
    if isinstance(mode, AutoresetMode):
        return mode
    return AutoresetMode[match_name(mode, AutoresetMode.__members__, "autoreset_mode")]
