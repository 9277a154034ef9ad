"""Keeps other sites and other people away from the server."""

import ipaddress
import re
import secrets
import socket
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
_COOKIE_SECONDS = 30 * 24 * 3600


class Guard:
    """Refuses a foreign Host or Origin, and with a `token` whoever lacks it.

    Checking the Host stops a site whose name has been pointed at this machine. With a token, the server is meant to be
    reached from elsewhere, so any numeric address and this machine's own names will do.
    """

    def __init__(self, app: ASGIApp, host: str, port: int, token: str | None) -> None:
        self._app, self._token, self._cookie = app, token, f"bigtwo-{port}"
        own = [socket.gethostname(), f"{socket.gethostname()}.local"] if token else []
        self._names = {name.lower() for name in ("localhost", "127.0.0.1", "::1", host, *own)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        refusal = self._refusal(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                (headers := MutableHeaders(scope=message)).update(_HEADERS)
                if self._is_token(request.query_params.get("token")):
                    cookie = f"{self._cookie}={self._token}; Max-Age={_COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("set-cookie", cookie)
            await send(message)

        await (PlainTextResponse(refusal, 403) if refusal else self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> str | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._is_own(host):
            return "This server does not answer to that name."
        from_elsewhere = request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if (origin is not None and origin.lower() != f"http://{host.lower()}") or (
            from_elsewhere and request.scope["path"].startswith("/api")
        ):
            return "This server does not answer other sites."
        given = request.query_params.get("token"), request.cookies.get(self._cookie)
        if self._token and not any(map(self._is_token, given)):
            return _asking_for_token(request.headers.get("accept-language", ""))
        return None

    def _is_own(self, host: str) -> bool:
        try:
            address = urlsplit(f"//{host}")
            if address.netloc != host or address.username is not None or address.port == 0:
                return False
            return address.hostname in self._names or bool(self._token and ipaddress.ip_address(address.hostname or ""))
        except ValueError:
            return False

    def _is_token(self, given: str | None) -> bool:
        return bool(
            self._token and given and secrets.compare_digest(given.encode(errors="replace"), self._token.encode())
        )


def _asking_for_token(accepted: str) -> str:
    """Without the token, a browser gets none of the page's files, and so none of its languages."""
    first = re.search(r"\b(en|zh|yue)[\w-]*", accepted.lower())
    if not first or first[1] == "en":
        return "Open the whole link that the server printed, with its token."
    is_traditional = re.match("yue(?!-hans)|zh-(hant|tw|hk|mo)", first[0])
    return "請開啟伺服器印出的完整連結。" if is_traditional else "请打开服务器打印的完整链接。"
