"""The Gymnasium environment in words: observations are the prompt of `llm:`, and actions are replies."""

import string
from typing import Any

from gymnasium.spaces import Text

from bigtwo_agents.gym.single import BigTwoEnv
from bigtwo_agents.language.prompt import NEWEST, Prompt
from bigtwo_agents.language.reading import action_in
from bigtwo_env import BigTwoError
from bigtwo_env.engine.tables import NO_PLAY, PASS


class BigTwoTextEnv(BigTwoEnv):
    """`options` are those of `BigTwoEnv`. docs/language-models.md is the manual."""

    def __init__(self, prompt: str = NEWEST, legal: bool = True, **options: Any) -> None:
        super().__init__(actions="plays", mask_in_info=False, **options)
        self._prompt = Prompt(prompt, legal)
        letters = "".join(sorted({*string.printable, *"♦♣♥♠", *self._prompt.template}))
        self.observation_space = Text(200_000, charset=letters)
        self.action_space = Text(10_000, min_length=0, charset=letters)

    def _observe(self) -> str:
        return self._prompt.text(self._tables.game(0).view(self._tables.seats[0]))

    def _read(self, action: Any) -> int:
        view = self._tables.game(0).view(self._tables.seats[0])
        try:
            return action_in(str(action), view) if view.legal else PASS
        except BigTwoError:
            if self._tables.forfeits:
                return NO_PLAY
            raise
