"""Asks an OpenAI-compatible chat server, which sees no key but its own."""

import atexit
import os
import re
import time
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

import anyio
from anyio.from_thread import start_blocking_portal

from bigtwo_agents.errors import AgentError
from bigtwo_agents.jobs.notices import notice
from bigtwo_env import BigTwoError
from bigtwo_env.errors import printable

_OPENAI, _USUAL_KEY = "https://api.openai.com/v1", "OPENAI_API_KEY"
_SHORTEST_SECRET = 6  # A shorter key is a placeholder, and hiding it would garble the text.


class Reply(NamedTuple):
    text: str
    is_cut: bool
    tokens: dict[str, int]
    seconds: float


class Server:
    """Its requests run on an event loop in a thread, where closing can cancel them."""

    def __init__(self, base_url: str, key_env: str, concurrency: int, timeout: float, retries: int) -> None:
        url = base_url or os.environ.get("OPENAI_BASE_URL", _OPENAI)
        if not re.match(r"(?i)https?://[^\s/]+\S*$", url) or re.search("[@?]", base_url):
            raise BigTwoError("a model's server must be an address such as http://localhost:8080/v1, with no key in it")
        self.address = re.sub(r"(?<=//)[^/]*@|/*(\?.*)?$", "", url)
        self._key_env = key_env or ("" if base_url else _USUAL_KEY)
        self._key = os.environ.get(self._key_env, "").strip()
        if key_env and not self._key:  # The option is not quoted, since it may be the key itself.
            raise BigTwoError("key_env must be the name of an environment variable that holds the key")
        if self.address == _OPENAI and not self._key:
            raise BigTwoError(f"set {_USUAL_KEY}, or name another server with OPENAI_BASE_URL or the option base_url")
        if not (self._key.isascii() and self._key.isprintable()):
            raise BigTwoError(f"{self._key_env} holds characters that no key has: copy the key again")
        self._retries, self._told, self._opened = retries, set[str](), ExitStack()
        self._client, self._slots = self._new_client(url, bool(base_url), timeout), anyio.Semaphore(concurrency)
        self.portal = self._opened.enter_context(start_blocking_portal())
        atexit.register(self.close)  # Later the thread could no longer stop.

    async def reply(self, request: dict[str, Any]) -> Reply:
        """The library retries timeouts and errors, and obeys Retry-After. It does not check what comes with a 200."""
        import openai

        async with self._slots:
            for attempt in range(self._retries + 1):
                await anyio.sleep(min(attempt / 2, 8))
                try:
                    with suppress(ValueError, LookupError, TypeError, AttributeError):  # It is no completion.
                        start, completion = time.monotonic(), await self._client.chat.completions.create(**request)
                        return self._read(completion, time.monotonic() - start)
                except openai.OpenAIError as error:
                    raise AgentError(self._cause(error)) from None
        raise AgentError(f"{self.address} answers, but not with a chat completion")

    def close(self) -> None:
        atexit.unregister(self.close)
        with self._opened, suppress(RuntimeError):  # It may be closed already.
            self.portal.call(self._client.close)
            self.portal.call(self.portal.stop, True)

    def _new_client(self, url: str, is_named: bool, timeout: float) -> Any:
        try:
            import openai
        except ModuleNotFoundError:
            raise BigTwoError("a language model needs the openai library: pip install openai") from None
        # The library adds these from the environment, where they are meant for the usual server.
        custom = re.findall(r"(?m)^\s*([^:\s]+)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""))
        private = ["OpenAI-Organization", "OpenAI-Project", *(n for n in custom if n.lower() != "authorization")]
        key = self._key or "none"
        headers: dict[str, Any] = dict.fromkeys(private, openai.omit) | {"Authorization": f"Bearer {key}"}
        return openai.AsyncOpenAI(
            base_url=url,
            api_key=key,
            default_headers=headers if is_named else None,
            timeout=openai.Timeout(timeout, connect=min(timeout, 10)),
            max_retries=self._retries,
            on_retry=self._tell_of_retry,
        )

    def _tell_of_retry(self, retry: Any) -> None:
        cause = {"connection": "no connection", "timeout": "no reply in time"}.get(retry.reason, retry.status_code)
        if cause not in self._told:
            self._told.add(cause)
            notice(f"{self.address} gave {cause}; such a request is sent again, up to {self._retries} times")

    def _read(self, completion: Any, seconds: float) -> Reply:
        choice, usage = completion.choices[0], completion.usage
        if choice.finish_reason in ("error", "abort"):
            raise ValueError
        text = choice.message.content or ""
        if isinstance(text, list):
            text = "".join(part.get("text", "") for part in text)
        if thinking := getattr(choice.message, "reasoning_content", None) or getattr(choice.message, "reasoning", None):
            text = f"<think>{thinking}</think>\n{text}"
        tokens = {kind: int(getattr(usage, kind, 0) or 0) for kind in ("prompt_tokens", "completion_tokens")}
        return Reply(self._without_key(text), choice.finish_reason == "length", tokens, seconds)

    def _cause(self, error: Exception) -> str:
        key = f"set {self._key_env} to the right key" if self._key_env else "name its key's variable with key_env"
        advice = {
            401: key,
            404: "check the model's name, and the server's address, which usually ends in /v1",
            429: "lower the option concurrency, or check the account's quota",
        }.get(getattr(error, "status_code", 0))
        return f"{self.address}: {printable(self._without_key(str(error)), 500)}" + (f"; {advice}" if advice else "")

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text
