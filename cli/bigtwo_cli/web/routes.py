"""Which address does what, and how bodies and refusals travel."""

import json
import mimetypes
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from bigtwo_agents import AgentError
from bigtwo_agents.jobs.notices import notice
from bigtwo_cli.web import uploads
from bigtwo_cli.web.requests import AtVersion, Move, NewTable, OneDeal, OneSeat, Position, SecondTry, UnderRules, Watch
from bigtwo_cli.web.tables.info import HIGHEST_TARGET, LONGEST_NAME, MOST_DEALS
from bigtwo_cli.web.tables.lobby import Lobby
from bigtwo_cli.web.tables.opponents import LEVELS, Opponents
from bigtwo_cli.web.tables.refusals import Refused
from bigtwo_cli.web.tables.rule_facts import rule_facts
from bigtwo_cli.web.tables.table import Table
from bigtwo_cli.web.tables.viewer import Viewer
from bigtwo_cli.web.threads import RequestThreads
from bigtwo_env import BigTwoError, IllegalPlay, Rules, __version__
from bigtwo_env.rules.presets import PRESETS
from bigtwo_env.support.validation import Settings

MOST_JSON_BYTES = 64_000
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}
Reply = dict[str, Any]
Body = type[Settings] | type[bytes] | None


def application(lobby: Lobby, opponents: Opponents, rules: Rules, threads: RequestThreads) -> Starlette:
    """`rules` are those that the page offers first."""
    viewer, route = Viewer(opponents, lobby.seeds), partial(_route, lobby, threads)
    routes = [
        route("/home", partial(_home, lobby, opponents, rules)),
        route("/scores", lobby.scores),
        route("/tables", lobby.begin, NewTable),
        route("/try-again", lobby.try_again, SecondTry),
        route("/tables/{table}", Table.state),
        route("/tables/{table}/play", Table.play, Move),
        route("/tables/{table}/undo", Table.undo, AtVersion),
        route("/tables/{table}/hint", Table.hint, AtVersion),
        route("/tables/{table}/next", Table.next_deal, AtVersion),
        route("/tables/{table}/close", lambda table, **_: table.close(), AtVersion),
        route("/tables/{table}/deals/{number:int}", Table.finished_deal),
        route("/rule-facts", rule_facts, UnderRules),
        route("/rules", uploads.rules_in, bytes),
        route("/records", uploads.records_in, bytes),
        route("/records/winner-leads", partial(uploads.records_in, winner_leads=True), bytes),
        route("/frames", viewer.frames, OneDeal),
        route("/review", viewer.review, OneSeat),
        route("/opinion", viewer.opinion, Position),
        route("/watch", viewer.watch, Watch),
    ]
    return Starlette(routes=[Mount("/api", routes=routes), Mount("/", _pages())])


def _pages() -> StaticFiles:
    """Some installers link each file into place. Windows may have other types on record, which browsers refuse."""
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    return StaticFiles(directory=Path(__file__).with_name("static"), html=True, follow_symlink=True)


def _home(lobby: Lobby, opponents: Opponents, rules: Rules) -> Reply:
    return {
        "version": __version__,
        "presets": list(PRESETS),
        "rules": rule_facts(rules),
        "levels": list(LEVELS),
        "guests": opponents.guests,
        "limits": {"name": LONGEST_NAME, "deals": MOST_DEALS, "target": HIGHEST_TARGET, "upload": uploads.MOST_BYTES},
        "tables": lobby.listings(),
    }


def _json(reply: Reply, status: int = 200) -> Response:
    """As ASCII, which holds any name."""
    return Response(json.dumps(reply, separators=(",", ":")), status, media_type="application/json")


def _route(lobby: Lobby, threads: RequestThreads, path: str, work: Callable[..., Reply], body: Body = None) -> Route:
    """A POST if it takes a body, and otherwise a GET. If the path names a table, that is the work's first argument."""

    async def answer(request: Request) -> Reply:
        asked = request.path_params | (await _read_body(request, body) if body else {})
        if "table" not in asked:
            return await threads.run(partial(work, **asked), path)
        table = lobby.find(asked.pop("table"))
        return await threads.run(partial(work, table, **asked), table)

    async def endpoint(request: Request) -> Response:
        try:
            with threads.until_stopped():
                return _json(await answer(request))
        except BigTwoError as error:
            return _refusal(error)

    return Route(path, endpoint, methods=["POST" if body else "GET"])


async def _read_body(request: Request, kind: type[Settings] | type[bytes]) -> dict[str, Any]:
    data, most = bytearray(), uploads.MOST_BYTES if kind is bytes else MOST_JSON_BYTES
    try:
        async for part in request.stream():
            if len(data) + len(part) > most:
                raise Refused(f"the request is larger than the limit of {most:,} bytes", 413, "too_large")
            data += part
    except ClientDisconnect:
        raise Refused("the request was cut short") from None
    return {"data": bytes(data)} if kind is bytes else vars(kind(**_fields(data)))


def _fields(data: bytearray) -> dict[str, Any]:
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise Refused("the request must be a JSON object")
    return fields


def _refusal(error: BigTwoError) -> Response:
    if isinstance(error, AgentError):  # Its message shows the agent's position, and so its hand.
        for line in str(error).split("\n"):
            notice(line)
        return _json({"error": "the agent failed; the server's output says why", "cause": "agent"}, 500)
    if isinstance(error, IllegalPlay):
        return _json({"error": str(error), "cause": error.cause, "card": error.card}, 422)
    refusal = error if isinstance(error, Refused) else Refused(str(error))
    return _json(refusal.reply(), refusal.status)
