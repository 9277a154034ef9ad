"""Which address does what, and how bodies and refusals travel."""

import json
import mimetypes
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from anyio import CapacityLimiter, to_thread
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from bigtwo_agents import AgentError
from bigtwo_agents.jobs.notices import notice
from bigtwo_cli.web import uploads
from bigtwo_cli.web.api import Api, Reply
from bigtwo_cli.web.refusals import Refused
from bigtwo_cli.web.requests import Moment, Move, NewTable, OneDeal, OneSeat, Seen, UnderRules, Watch
from bigtwo_env import BigTwoError, IllegalPlay
from bigtwo_env.support.validation import Settings

MOST_JSON_BYTES = 64_000
_MOVES_AT_ONCE = 4  # More threads would only fight over the GIL, and then every move is answered later.
Body = type[Settings] | type[bytes] | None


def application(api: Api) -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # Windows may have another type on record, which browsers refuse.
    table, moves = "/tables/{table}", CapacityLimiter(_MOVES_AT_ONCE)
    routes = [
        _route("/home", api.home),
        _route("/scores", api.scores),
        _route("/tables", api.begin, NewTable),
        _route("/try-again", api.try_again, Moment),
        _route(table, api.table),
        _route(f"{table}/rules", api.table_rules),
        _route(f"{table}/play", api.play, Move, moves),
        _route(f"{table}/undo", api.undo, Seen),
        _route(f"{table}/hint", api.hint, Seen),
        _route(f"{table}/next", api.next_deal, Seen, moves),
        _route(f"{table}/close", api.close, Seen),
        _route(table + "/deals/{number:int}", api.finished_deal),
        _route("/rule-facts", api.rule_facts, UnderRules),
        _route("/rules", api.read_rules, bytes),
        _route("/records", api.read_records, bytes),
        _route("/frames", api.frames, OneDeal),
        _route("/review", api.review, OneSeat),
        _route("/opinion", api.opinion, Moment),
        _route("/watch", api.watch, Watch),
    ]
    pages = StaticFiles(directory=Path(__file__).with_name("static"), html=True)
    return Starlette(routes=[Mount("/api", routes=routes), Mount("/", pages)])


def json_response(reply: Reply, status: int = 200) -> Response:
    """As ASCII, which holds any name."""
    return Response(json.dumps(reply, separators=(",", ":")), status, media_type="application/json")


def _route(path: str, work: Callable[..., Reply], body: Body = None, threads: CapacityLimiter | None = None) -> Route:
    """A POST if it takes a body, and otherwise a GET."""

    async def endpoint(request: Request) -> Response:
        try:
            asked = [await _read_body(request, body)] if body else []
            return json_response(
                await to_thread.run_sync(partial(work, *asked, **request.path_params), limiter=threads)
            )
        except BigTwoError as error:
            return _refusal(error)

    return Route(path, endpoint, methods=["POST" if body else "GET"])


async def _read_body(request: Request, kind: type[Settings] | type[bytes]) -> Any:
    data, most = bytearray(), uploads.MOST_BYTES if kind is bytes else MOST_JSON_BYTES
    try:
        async for part in request.stream():
            if len(data) + len(part) > most:
                raise Refused(f"the request is larger than the limit of {most:,} bytes", 413, "too_large")
            data += part
    except ClientDisconnect:
        raise Refused("the request was cut short") from None
    return bytes(data) if kind is bytes else kind(**_fields(data))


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
        return json_response({"error": "the agent failed; the server's output says why", "cause": "agent"}, 500)
    if isinstance(error, IllegalPlay):
        return json_response({"error": str(error), "cause": error.cause, "card": error.card}, 422)
    status, cause = (error.status, error.cause) if isinstance(error, Refused) else (400, "")
    return json_response({"error": str(error), "cause": cause}, status)
