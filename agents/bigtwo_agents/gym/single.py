"""The Gymnasium environment: one learner against agents."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from bigtwo_agents.gym.tables import Start, Tables, wants_mask
from bigtwo_agents.loading import Opponents
from bigtwo_env import Game, IllegalPlay
from bigtwo_env.aec import read_options
from bigtwo_env.display.render import RENDER_METADATA, read_render_mode
from bigtwo_env.engine.tables import NO_PLAY
from bigtwo_env.rules import RulesLike


class BigTwoEnv(gymnasium.Env[Any, Any]):
    """An episode is one deal, from a seat drawn anew each time. docs/environment.md is the manual."""

    metadata = dict(RENDER_METADATA)  # noqa: RUF012

    def __init__(
        self,
        rules: RulesLike = "standard",
        opponents: Opponents = "smart",
        actions: str = "plays",
        illegal: str = "forfeit",
        render_mode: str | None = None,
        mask_in_info: bool | None = None,
    ) -> None:
        self._mask_in_info = wants_mask(mask_in_info, usually=True)
        self.render_mode = read_render_mode(render_mode)
        self._tables = Tables(rules, 1, opponents, actions, illegal)
        self.rules = self._tables.batch.rules
        self.observation_space = self._tables.encoding.observation_space()
        self.action_space = self._tables.encoding.action_space()

    @property
    def game(self) -> Game:
        """A copy of the deal as it stands."""
        with self._tables.lock:
            return self._tables.game(0)

    def reset(self, *, seed: int | None = None, options: Mapping[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """`options` may set `hands`, `shown`, `leader` and the learner's `seat`."""
        options = read_options(options)
        rows = {key: [options[key]] for key in ("hands", "shown", "leader") if options.get(key) is not None}
        start = Start(**rows, seat=options.get("seat"))
        with self._tables.lock:
            super().reset(seed=self._tables.check_reset(seed, start))
            self._tables.reset(self.np_random, seed, start)
            self._show()
            return self._observe(), self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        tables = self._tables
        with tables.lock:
            if tables.paid[0]:
                raise IllegalPlay("the deal is over: call reset()")
            rewards = tables.step(np.array([self._read(action)]), self.np_random)
            self._show()
            return self._observe(), float(rewards[0]), bool(tables.paid[0]), False, self._info()

    def action_masks(self) -> np.ndarray:
        """Bool, true for each legal action."""
        with self._tables.lock:
            return self._tables.masks()[0]

    def render(self) -> Any:
        with self._tables.lock:
            return self._tables.render(self.render_mode, 0)

    def close(self) -> None:
        self._tables.close()

    def _observe(self) -> Any:
        return self._tables.observe()[0]

    def _read(self, action: Any) -> int:
        try:
            return self._tables.encoding.read(action)
        except IllegalPlay:
            if self._tables.forfeits:
                return NO_PLAY
            raise

    def _info(self) -> dict[str, Any]:
        info: dict[str, Any] = {"seat": int(self._tables.seats[0]), "forfeit": bool(self._tables.forfeited[0])}
        if self._mask_in_info:
            info["action_mask"] = self._tables.masks().view(np.int8)[0]
        return info

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()
