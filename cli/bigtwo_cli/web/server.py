"""Listens on an address, and serves the table there."""

import ipaddress
import os
import secrets
import socket
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import uvicorn

from bigtwo_agents.neural.luck import luck_of, shipped_judge
from bigtwo_cli.web.guard import Guard
from bigtwo_cli.web.routes import application
from bigtwo_cli.web.tables.deal import Deal
from bigtwo_cli.web.tables.folder import DealFolder
from bigtwo_cli.web.tables.lobby import Lobby
from bigtwo_cli.web.tables.opinions import hints
from bigtwo_cli.web.tables.opponents import ADVISER, Opponents
from bigtwo_cli.web.tables.refusals import Stopping
from bigtwo_cli.web.tables.scores import estimate
from bigtwo_cli.web.threads import RequestThreads
from bigtwo_env import BigTwoError, Game, Rules
from bigtwo_env.errors import quoted

HOST, PORT = "127.0.0.1", 8222
_PORTS_TRIED = 20
_LOCAL = ("127.0.0.1", "::1")


class Server:
    """Made, it is listening. `run` answers, until a signal or `stop`."""

    def __init__(
        self, folder: Path, opponents: Opponents, rules: Rules, host: str, port: int | None, seed: int | None
    ) -> None:
        with ExitStack() as opened:
            opened.callback(opponents.close)
            self._socket = opened.enter_context(_listen(host, port))
            # asyncio sets this only on sockets of its own making. Without it, a reply can wait 40 ms for an ACK.
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            lobby = Lobby(opened.enter_context(closing(DealFolder(folder))), opponents, seed)
            address, port = self._socket.getsockname()[:2]
            token = None if address in _LOCAL else secrets.token_urlsafe(16)
            self.link = _link(address, port, token)
            threads = RequestThreads()
            self._uvicorn = _Uvicorn(Guard(application(lobby, opponents, rules, threads), host, port, token), threads)
            self._warm_up = threading.Thread(
                target=_warm_up, args=(opponents, rules), name="bigtwo-warm-up", daemon=True
            )
            self.close = opened.pop_all().close

    def run(self) -> None:
        self._warm_up.start()
        self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True


class _Uvicorn(uvicorn.Server):
    def __init__(self, app: Guard, threads: RequestThreads) -> None:
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=3,
        )
        super().__init__(config)
        self._threads = threads

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._threads.stop()
        await super().shutdown(sockets)


def _warm_up(opponents: Opponents, rules: Rules) -> None:
    """Loads or compiles the kernels that every table needs, while the player is still choosing one.

    numba loads one kernel at a time. A table that first needed one of these later could wait for another's compiling.
    """
    game = Game(rules, seed=0)
    with suppress(Stopping), opponents.lent(ADVISER, rules) as agent:
        hints(agent, game.view(game.turn or 0), 1)
        estimate(game.view(0))
        while game.turn is not None:
            game.play(agent.choose(game.view(game.turn)))
        luck_of(Deal.of(game.record()).game.raw, shipped_judge(rules))


def _listen(host: str, port: int | None) -> socket.socket:
    """Without a port, the first free one from the usual."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for tried in range(PORT, PORT + _PORTS_TRIED) if port is None else [port]:
        try:
            return socket.create_server((host, tried), family=family)
        except (OSError, TypeError, ValueError) as error:
            number = getattr(error, "errno", None) or 0  # Below 0 for a name that cannot be looked up.
            reason = os.strerror(number) if number > 0 else "unknown address"
    raise BigTwoError(f"cannot listen on {quoted(host)}, port {tried}: {reason}; choose another --host or --port")


def _link(address: str, port: int, token: str | None) -> str:
    """A server that listens on every address goes by the machine's name."""
    host = socket.gethostname() if ipaddress.ip_address(address).is_unspecified else address
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/" + f"?token={token}" * bool(token)
