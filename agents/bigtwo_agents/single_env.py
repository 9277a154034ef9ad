"""The Gymnasium environment: one learner against agents."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from bigtwo_agents.practice import Practice
from bigtwo_agents.specs import Opponents
from bigtwo_env import Game, IllegalPlay
from bigtwo_env.aec import read_options
from bigtwo_env.rendering import RENDER_FPS, RENDER_MODES, read_render_mode
from bigtwo_env.rules import RulesLike

_NO_ACTION = -1


class BigTwoEnv(gymnasium.Env[np.ndarray, Any]):
    """An episode is one deal, from a seat drawn anew each time. docs/environment.md is the manual."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        rules: RulesLike = "standard",
        opponents: Opponents = "smart",
        actions: str = "plays",
        illegal: str = "forfeit",
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = read_render_mode(render_mode)
        self._practice = Practice(rules, 1, opponents, actions, illegal)
        self.rules = self._practice.batch.rules
        self.observation_space = self._practice.encoding.observation_space()
        self.action_space = self._practice.encoding.action_space()

    @property
    def game(self) -> Game:
        """A copy of the deal as it stands."""
        return self._practice.game(0)

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """`options` may set `hands`, `shown` and the learner's `seat`."""
        options = read_options(options)
        hands, shown = (None if options.get(key) is None else [options[key]] for key in ("hands", "shown"))
        deal = hands, shown, options.get("seat")
        super().reset(seed=self._practice.check_reset(seed, *deal))
        self._practice.reset(self.np_random, seed, *deal)
        self._show()
        return self._practice.observe()[0], self._info()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        practice = self._practice
        if practice.paid[0]:
            raise IllegalPlay("the deal is over: call reset()")
        rewards = practice.step(np.array([self._read(action)]), self.np_random)
        self._show()
        return practice.observe()[0], float(rewards[0]), bool(practice.paid[0]), False, self._info()

    def action_masks(self) -> np.ndarray:
        """Bool, true for each legal action."""
        return self._practice.masks()[0]

    def render(self) -> Any:
        return self._practice.render(self.render_mode, 0)

    def close(self) -> None:
        self._practice.close()

    def _read(self, action: Any) -> int:
        try:
            return self._practice.encoding.read(action)
        except IllegalPlay:
            if self._practice.forfeits:
                return _NO_ACTION
            raise

    def _info(self) -> dict[str, Any]:
        return {"seat": int(self._practice.seats[0]), "forfeit": bool(self._practice.forfeited[0])}

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()
