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
from bigtwo_env.display.render import RENDER_FPS, RENDER_MODES, read_render_mode
from bigtwo_env.rules import RulesLike
from bigtwo_env.support.validation import find_name, whole_number, whole_numbers

MOST_ENVS = 1 << 16


class BigTwoVectorEnv(VectorEnv):
    """Each row behaves as `BigTwoEnv` does. A row whose deal has ended ignores its next action and is dealt anew."""

    def __init__(
        self,
        num_envs: int = 1,
        rules: RulesLike = "standard",
        opponents: Opponents = "smart",
        actions: str = "plays",
        illegal: str = "forfeit",
        render_mode: str | None = None,
        mask_in_info: bool | None = None,
    ) -> None:
        self.num_envs = whole_number(num_envs, "num_envs", 1, MOST_ENVS)
        self.render_mode = read_render_mode(render_mode)
        self.metadata = {
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "autoreset_mode": AutoresetMode.NEXT_STEP,
        }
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
        """`options` may set the first deals' `hands`, `shown` and `leader`, with an entry for each row, and `seat`."""
        options = read_options(options)
        if "reset_mask" in options:
            raise BigTwoError("reset_mask is not supported: each row resets itself on the step after its deal ends")
        start = Start(*map(options.get, Start._fields))
        seed, row_seeds = self._read_seeds(seed)
        with self._tables.lock:
            super().reset(seed=self._tables.check_reset(seed, start))
            self._tables.reset(self.np_random, seed, start, row_seeds)
            self._show()
            return self._tables.observe(), self._info()

    def step(self, actions: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        tables, actions = self._tables, whole_numbers(actions, self.num_envs, "actions", IllegalPlay).copy()
        with tables.lock:
            rewards = tables.step(actions, self.np_random)
            self._show()
            return tables.observe(), rewards, tables.paid.copy(), np.zeros(self.num_envs, bool), self._info()

    def action_masks(self) -> np.ndarray:
        """Bool, (num_envs, n_actions)."""
        with self._tables.lock:
            return self._tables.masks()

    def render(self) -> Any:
        with self._tables.lock:
            return tuple(self._tables.render(self.render_mode, row) for row in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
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

    def _info(self) -> dict[str, np.ndarray]:
        """Beside each key stands Gymnasium's note of the rows that have it."""
        info = {"seat": self._tables.seats.copy(), "forfeit": self._tables.forfeited.copy()}
        if self._mask_in_info:
            info["action_mask"] = self._tables.masks().view(np.int8)
        return info | {f"_{key}": np.ones(self.num_envs, bool) for key in info}

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()
