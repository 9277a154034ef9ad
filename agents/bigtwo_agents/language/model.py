"""A language model as an agent."""

import hashlib
import json
from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, NamedTuple

import numpy as np

from bigtwo_agents.agent import Agent
from bigtwo_agents.language.kept import KeptAnswers
from bigtwo_agents.language.prompt import CORRECTION, NEWEST, Prompt
from bigtwo_agents.language.reading import action_in, without_thinking
from bigtwo_agents.language.server import Reply, Server
from bigtwo_agents.spec_text import names_a_model
from bigtwo_env import BigTwoError, View, Views
from bigtwo_env.compiling.jit import GLANCE
from bigtwo_env.support.validation import whole_number

_MOST_AT_ONCE = 1000  # The library's limit on connections.
_GAMES_FOR_EACH_REQUEST = 8  # The last games of a block cannot keep every request busy, so a block is much larger.


class Turn(NamedTuple):
    action: int
    replies: list[Reply]
    valid: bool


class LanguageModel(Agent):
    """Its arguments are the options of `llm:MODEL`. It is asked only about turns with more than one legal play."""

    kept: KeptAnswers | None = None  # During a contest.

    def __init__(
        self,
        model: str,
        /,
        base_url: str = "",
        key_env: str = "",
        temperature: float | None = None,
        top_p: float | None = None,
        max_tokens: int | None = None,
        max_completion_tokens: int | None = None,
        reasoning_effort: str | None = None,
        prompt: str = NEWEST,
        legal: bool = True,
        concurrency: int = 32,
        timeout: float = 600,
        retries: int = 8,
    ) -> None:
        if not model or timeout <= 0:
            raise BigTwoError("a timeout must be above 0" if model else "llm: needs a model, as in llm:qwen3:8b")
        sampling = {"temperature": temperature, "top_p": top_p, "reasoning_effort": reasoning_effort}
        sampling |= {"max_tokens": max_tokens, "max_completion_tokens": max_completion_tokens}
        self._request = {"model": model} | {name: value for name, value in sampling.items() if value is not None}
        self._prompt = Prompt(prompt, legal)
        self.batch_size = _GAMES_FOR_EACH_REQUEST * whole_number(concurrency, "concurrency", 1, _MOST_AT_ONCE)
        self._server = Server(base_url, key_env, concurrency, timeout, whole_number(retries, "retries"))
        wording = {"prompt": self._prompt.version or digest(self._prompt.template), "legal": legal}
        self.identity: dict[str, Any] = self._request | wording | {"server": self._server.address}  # What shapes play.

    def act(self, views: Views) -> np.ndarray:
        turns = [self.start(view) for view in views]
        try:
            while waiting := [turn for turn in turns if not turn.done() or turn.exception()]:
                wait_for_one(waiting)
            return np.array([turn.result().action for turn in turns], np.int64)
        finally:
            for turn in turns:
                turn.cancel()

    def start(self, view: View, *place: object) -> Future[Turn]:
        """`place` tells this turn from all others of a contest, also from those with the same prompt."""
        return self._server.portal.start_task_soon(self._turn, view, self._prompt.text(view), place)

    def close(self) -> None:
        self._server.close()

    async def _turn(self, view: View, prompt: str, place: object) -> Turn:
        lowest, messages, replies = view.action_of(view.legal[0]), [{"role": "user", "content": prompt}], list[Reply]()
        while len(view.legal) > 1 and len(replies) < 2:
            replies.append(reply := await self._reply(messages, place))
            try:
                if reply.is_cut:  # "Play: 3D" may be the start of "Play: 3D 3C".
                    raise BigTwoError("it was cut off at the limit of tokens, so be brief")
                return Turn(action_in(reply.text, view), replies, True)
            except BigTwoError as error:
                messages.append({"role": "assistant", "content": without_thinking(reply.text) or "(no reply)"})
                messages.append({"role": "user", "content": CORRECTION.format(reason=error)})
        return Turn(lowest, replies, not replies)

    async def _reply(self, messages: list[dict[str, str]], place: object) -> Reply:
        kept, question = self.kept, digest(place, messages)
        if kept and question in kept.earlier:
            return kept.earlier.pop(question)
        reply = await self._server.reply(self._request | {"messages": messages})
        if kept:
            kept.keep(question, reply)
        return reply


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def wait_for_one(turns: Collection[Future[Turn]]) -> None:
    """Only briefly, so that Ctrl-C works on Windows. One that has failed raises its error."""
    for turn in wait(turns, GLANCE, FIRST_COMPLETED).done:
        turn.result()


def is_model(spec: object) -> bool:
    """Whether it is loaded already, or only named."""
    return isinstance(spec, LanguageModel) or names_a_model(spec)
